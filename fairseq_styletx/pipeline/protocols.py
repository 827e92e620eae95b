"""What the pipeline asks of a model. All of it is text: a model's tokens are its own affair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Protocol

from fairseq_styletx.pipeline.problems import Assessment
from fairseq_styletx.storage.style import Style, named_style
from fairseq_styletx.text.edits import Edit, Span
from fairseq_styletx.text.language import language_of
from fairseq_styletx.text.protected import Protected, protected_spans
from fairseq_styletx.text.segmentation import sentence_spans

# The feature that holds a candidate's log-probability under the model that rewrites.
LOG_PROB = "log_prob"


class StyleVerdict(NamedTuple):
    """The style that a text seems to have, and its probability of having the one asked for."""

    style: str | None
    probability: float | None


@dataclass(eq=False)
class Candidate:
    """`edits` lead to it from the source, and are worked out if its proposer gives none.

    `log_probs` are those of its tokens as written, if the writer's doubts say something of it.
    """

    text: str
    features: dict[str, float] = field(default_factory=dict)
    edits: list[Edit] | None = None
    score: float | None = None
    verdict: StyleVerdict | None = None
    assessment: Assessment | None = None
    log_probs: Sequence[float] = ()


@dataclass(eq=False)
class Request:
    """`text` is one line, to be rewritten into `style` but for its `kept` and `protected` spans.

    `context` has the passages before it, each with what took its place if anything has.
    """

    text: str
    style: str
    kept: Sequence[Span] = ()
    described: Style | None = None
    context: Sequence[tuple[str, str]] = ()
    is_fragment: bool = False

    @cached_property
    def goal(self) -> Style:
        return self.described or named_style(self.style)

    @cached_property
    def language(self) -> str:
        return language_of(self.text, self.described.language if self.described else "")

    @cached_property
    def unchanged(self) -> Candidate:
        return Candidate(self.text, edits=[])

    @cached_property
    def protected(self) -> list[Protected]:
        return protected_spans(self.text)

    @cached_property
    def sentences(self) -> list[str]:
        return [self.text[start:end] for start, end in sentence_spans(self.text)]


class Attempt(NamedTuple):
    request: Request
    candidate: Candidate


class Proposer(Protocol):
    def __call__(self, requests: Sequence[Request]) -> Sequence[Sequence[Candidate | str]]:
        """Any number of rewrites for each request."""


class Scorer(Protocol):
    def __call__(self, attempts: Sequence[Attempt]) -> Mapping[str, Sequence[float]]:
        """For each feature that it knows, a value for each attempt."""


class Ranker(Protocol):
    def rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        """Each request's distinct, scored candidates, the best first."""


class Reviser(Protocol):
    def __call__(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Candidate]]
    ) -> Sequence[Sequence[Candidate | str]]:
        """Other rewrites than those that each request has had."""


class Check(Protocol):
    def __call__(self, attempts: Sequence[Attempt]) -> Sequence[Assessment]: ...


class Judge(Protocol):
    def verdicts(self, attempts: Sequence[Attempt]) -> Sequence[StyleVerdict]: ...

    def are_neutral(self, requests: Sequence[Request]) -> Sequence[bool]:
        """Whether each text has no word that speaks against the style."""
