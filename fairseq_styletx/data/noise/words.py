"""Ways of corrupting a sentence. Each acts on whole words and leaves its argument alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import Protocol

from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.sentence import WordIds, Words
from fairseq_styletx.data.vocabulary import UNK


class Noise(Protocol):
    def __call__(self, words: Words, style: int, rng: Random) -> Words:
        """Corrupt `words`. A noise that adds style adds that of `style`."""


@dataclass(frozen=True)
class DropWords:
    probability: float

    def __call__(self, words: Words, style: int, rng: Random) -> Words:
        return [word for word in words if rng.random() >= self.probability] or [rng.choice(words)]


@dataclass(frozen=True)
class ShuffleWords:
    """Move no word more than `distance` places (Lample et al., 2018)."""

    distance: int

    def __call__(self, words: Words, style: int, rng: Random) -> Words:
        keys = [place + rng.random() * (self.distance + 1) for place in range(len(words))]
        return [word for _, word in sorted(zip(keys, words, strict=True))]


@dataclass(frozen=True)
class ReplaceWords:
    """Swap words for random ones of `choices` (Zhou et al., Eq. 4)."""

    choices: Sequence[WordIds]
    probability: float

    def __call__(self, words: Words, style: int, rng: Random) -> Words:
        return [rng.choice(self.choices) if rng.random() < self.probability else w for w in words]


@dataclass(frozen=True)
class StyleNoise:
    """Pollute a sentence with words of a style (Li et al., Eq. 12 and 13).

    Words are drawn evenly from the lexicon, so the model meets rare ones as often as common ones.
    """

    lexicon: Sequence[Sequence[WordIds]]
    probability: float
    insert: bool = False

    def __call__(self, words: Words, style: int, rng: Random) -> Words:
        polluted = []
        for word in words:
            if self.lexicon[style] and rng.random() < self.probability:
                polluted.append(rng.choice(self.lexicon[style]))
                if not self.insert:
                    continue
            polluted.append(word)
        return polluted


def hide_rarest_word(pair: Pair) -> Pair:
    """Make the rarest word that both sides share unknown, to teach carrying unknown words over.

    fairseq numbers words by falling frequency, so the rarest has the highest id.
    """
    rarest = max(set(pair.source) & set(pair.target), default=None)
    source, target = (
        [(UNK,) if word == rarest else word for word in side] for side in (pair.source, pair.target)
    )
    return pair._replace(source=source, target=target)
