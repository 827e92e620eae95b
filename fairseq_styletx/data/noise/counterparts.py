"""Style noise for styles that say the same in other words: swap words for their counterparts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from random import Random

from fairseq_styletx.data.sentence import WordIds, Words

# Every word is sometimes left alone, and a rare counterpart is met often enough to be learnt.
MOST_CHANCE, LEAST_SHARE = 0.9, 0.02


class CounterpartNoise:
    def __init__(
        self, tables: Mapping[tuple[int, int], Iterable[tuple[WordIds, WordIds, float]]]
    ) -> None:
        """For a foreign and an own style: a foreign word, the own word, and its share of that."""
        self._swaps: defaultdict[tuple[int, int, WordIds], dict[WordIds, float]] = defaultdict(dict)
        for (foreign, own), table in tables.items():
            for word, counterpart, share in table:
                self._swaps[foreign, own, counterpart][word] = max(share, LEAST_SHARE)

    def __call__(
        self, words: Words, marks: Sequence[bool], own: int, foreign: int, rng: Random
    ) -> tuple[Words, list[bool]]:
        """The words, moved from their style towards a foreign one, and the marks of those left."""
        swapped = []
        for word in words:
            choices = self._swaps.get((foreign, own, word))
            if choices and rng.random() < min(sum(choices.values()), MOST_CHANCE):
                [word] = rng.choices(list(choices), list(choices.values()))
            swapped.append(word)
        left = [mark and new == old for mark, new, old in zip(marks, swapped, words, strict=True)]
        return swapped, left
