"""What the pipeline asks of a model. All of it is text: a model's tokens are its own affair."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from fairseq_styletx.text.edits import Edit, Span
from fairseq_styletx.text.protected import Protected, protected_spans
from fairseq_styletx.text.segmentation import sentence_spans

# The feature that holds a candidate's log-probability under the model that rewrites.
LOG_PROB = "log_prob"


class Verdict(NamedTuple):
    """The style that a text seems to have, and its probability of having the one asked for."""

    style: str | None
    probability: float | None


@dataclass(eq=False)
class Candidate:
    """`edits` lead to it from the source, and are worked out if its proposer gives none.

    In `notes` a model may keep what it knows of the text, such as its tokens, under its own key.
    """

    text: str
    features: dict[str, float] = field(default_factory=dict)
    edits: list[Edit] | None = None
    notes: dict[object, Any] = field(default_factory=dict)
    score: float | None = None
    verdict: Verdict | None = None


@dataclass(eq=False)
class Request:
    """`text` is one line, to be rewritten into `style` but for its `kept` and `protected` spans."""

    text: str
    style: str
    kept: Sequence[Span] = ()
    notes: dict[object, Any] = field(default_factory=dict)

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


class Judge(Protocol):
    def verdicts(self, attempts: Sequence[Attempt]) -> Sequence[Verdict]: ...

    def opposition(self, requests: Sequence[Request]) -> Sequence[float]:
        """How far each text's most hostile word speaks against the style, from 0 to 1."""
