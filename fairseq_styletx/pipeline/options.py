"""How a caller wants texts rewritten."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.style import Style

DEFAULT_STRENGTH = 0.5
MAX_NBEST, MAX_VARIANTS = 100, 10


@dataclass(frozen=True)
class RewriteOptions:
    """The texts' style is detected if `source` is None. A `beam` of 0 leaves that to the model.

    Without `check`, a rewrite is never held back. `goal` is the style, where there is more to
    know of it than its name. If it `varies`, the `nbest` rewrites must differ in wording.
    """

    source: str | None = None
    strength: float = DEFAULT_STRENGTH
    keep: Sequence[str] = ()
    nbest: int = 1
    rerank: bool = True
    relevance: bool = False
    beam: int = 0
    easing: float = 1.0
    check: bool = False
    goal: Style | None = None
    min_confidence: float = 0.0
    varies: bool = False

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
