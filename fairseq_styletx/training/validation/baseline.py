"""Whether training gained anything over the ready model, shown a few of the same pairs."""

import time
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.rewriters.pretrained.few_shot import MOST_SHOWN_CHARACTERS
from fairseq_styletx.storage.style import MOST_CHARACTERS, MOST_EXAMPLES
from fairseq_styletx.training.validation.scores import (
    CHUNK,
    LEAST_REWRITTEN,
    DirectionScores,
    corpus_bleu,
)
from fairseq_styletx.training.validation.verdict import WEAK, Finding

MOST_TEXTS = 50
# In BLEU.
LEAST_GAIN = 1.0


class Baseline(NamedTuple):
    """BLEU against the references of the same `texts`."""

    style: str
    shown: int
    texts: int
    trained_bleu: float
    untrained_bleu: float

    def __str__(self) -> str:
        return (
            f"on {self.texts} texts made {self.style}, BLEU is {self.trained_bleu:.1f}, and "
            f"{self.untrained_bleu:.1f} for the ready model shown {self.shown} of the pairs"
        )

    @property
    def findings(self) -> list[Finding]:
        if self.trained_bleu - self.untrained_bleu >= LEAST_GAIN:
            return []
        step = "unless this model's speed matters, give styletx transfer those pairs as --examples"
        return [Finding(WEAK, f"training gained nothing: {self}", step)]


def _shown(pairs: Sequence[Example]) -> list[list[str]]:
    fitting = [[p.source, p.target] for p in pairs if len(p.source + p.target) <= MOST_CHARACTERS]
    drawn = Random(0).sample(fitting, min(len(fitting), MOST_EXAMPLES))
    sizes = accumulate(len(a + b + pairs[0].style) for a, b in drawn)
    return [pair for pair, size in zip(drawn, sizes, strict=True) if size <= MOST_SHOWN_CHARACTERS]


def compare(
    ready: StyleTransfer,
    scores: DirectionScores,
    train: Sequence[Example],
    valid: Sequence[Example],
    deadline: float,
) -> Baseline:
    direction = scores.source, scores.target
    shown = _shown([pair for pair in train if (pair.own_style, pair.style) == direction])
    trained, untrained = scores.results[:MOST_TEXTS], list[str]()
    for first in range(0, len(trained), CHUNK):
        if first >= LEAST_REWRITTEN and time.monotonic() > deadline:
            break
        sources = [result.source for result in trained[first : first + CHUNK]]
        # Validation does not check the trained model's rewrites either.
        untrained += ready.transfer(sources, scores.target, examples=shown, check=False)
    trained = trained[: len(untrained)]
    references = [
        [p.target for p in valid if (p.source, p.style) == (result.source, scores.target)]
        for result in trained
    ]
    bleus = (corpus_bleu(own, references) for own in (trained, untrained))
    return Baseline(scores.target, len(shown), len(trained), *bleus)
