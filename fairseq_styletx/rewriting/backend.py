"""What `StyleTransfer` asks of a kind of model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriting.explanation import ExplainedLine
from fairseq_styletx.rewriting.pipeline import Pipeline

DEFAULT_STRENGTH = 0.5
MAX_NBEST = 100


@dataclass(frozen=True)
class Wishes:
    """How a caller wants texts rewritten. A `beam` of 0 leaves its width to the model."""

    source: str | None = None
    strength: float = DEFAULT_STRENGTH
    keep: Sequence[str] = ()
    nbest: int = 1
    rerank: bool = True
    relevance: bool = False
    beam: int = 0
    easing: float = 1.0

    def __post_init__(self) -> None:
        if not 0 <= self.strength <= 1:
            raise InputError(f"the strength is {self.strength}; give a number from 0 to 1")
        if not self.rerank and self.strength not in (0, DEFAULT_STRENGTH):
            raise InputError(
                "strength acts by reranking, which needs a classifier and no --no-rerank"
            )

    @property
    def push(self) -> float:
        """What strength multiplies the weights of style by: from nothing to four, if not eased."""
        return self.easing * (self.strength / DEFAULT_STRENGTH) ** 2


class Backend(Protocol):
    @property
    def styles(self) -> list[str]: ...

    @property
    def is_slow(self) -> bool:
        """Whether a text takes a good part of a second or more."""

    def prepare(self) -> None:
        """Load what only some styles need."""

    def pipeline(self, wishes: Wishes) -> Pipeline: ...

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        """Each word's relevance to `style`, or else to the likeliest that bears on `target`."""
