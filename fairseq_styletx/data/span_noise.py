"""Relevance-guided style noise: swap a sentence's style spans for another style's."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from random import Random

import numpy as np

from fairseq_styletx.data.sentence import WordIds, Words

Span = tuple[WordIds, ...]

NO_WORD: WordIds = ()
# With fewer spans than this between two neighbours, the swap would be the same every time.
LEAST_CHOICES = 3


def marked_spans(marks: Sequence[bool], single_words: bool) -> Iterator[tuple[int, int]]:
    """The start and end of each run of marked words, or of each marked word."""
    start = 0
    for marked, run in groupby(marks):
        end = start + len(list(run))
        if marked and single_words:
            yield from zip(range(start, end), range(start + 1, end + 1), strict=True)
        elif marked:
            yield start, end
        start = end


def _contexts(words: Words, start: int, end: int) -> list[Hashable]:
    """What surrounds a span, from the most telling to nothing at all."""
    left = words[start - 1] if start else NO_WORD
    right = words[end] if end < len(words) else NO_WORD
    return [(left, right), (left, None), (None, right), None]


class SpanNoise:
    """A span gives way to one seen in the other style between the same neighbours.

    Of `draws` such spans the nearest in meaning is taken, so that restoring the sentence teaches
    opposites rather than any word of the style.
    """

    def __init__(
        self,
        sentences: Iterable[tuple[Words, Sequence[bool], int]],
        vectors: Mapping[Hashable, np.ndarray],
        drop: float,
        keep: float,
        draws: int,
        single_words: bool = False,
    ) -> None:
        """`sentences` gives each one's words, which of them carry its style, and that style."""
        self.vectors, self.drop, self.keep, self.draws = vectors, drop, keep, draws
        self.single_words = single_words
        self._directions: dict[Span, np.ndarray] = {}
        self._seen: defaultdict[tuple[int, Hashable], list[Span]] = defaultdict(list)
        for words, marks, style in sentences:
            for start, end in marked_spans(marks, single_words):
                span = tuple(words[start:end])
                for context in _contexts(words, start, end):
                    self._seen[style, context].append(span)

    def __call__(self, words: Words, marks: Sequence[bool], style: int, rng: Random) -> Words:
        """Move the marked spans of `words` towards `style`."""
        noised, done = [], 0
        for start, end in marked_spans(marks, self.single_words):
            noised += words[done:start]
            done, chance = end, rng.random()
            if chance < self.keep:
                noised += words[start:end]
            elif chance >= self.keep + self.drop:
                noised += self._replacement(words, start, end, style, rng)
        return noised + words[done:] or words

    def _replacement(self, words: Words, start: int, end: int, style: int, rng: Random) -> Span:
        for context in _contexts(words, start, end):
            choices = self._seen.get((style, context), [])
            if len(choices) >= LEAST_CHOICES:
                original = self._direction(tuple(words[start:end]))
                drawn = rng.choices(choices, k=self.draws)
                return max(drawn, key=lambda span: float(np.sum(self._direction(span) * original)))
        return ()

    def _direction(self, span: Span) -> np.ndarray:
        if span not in self._directions:
            total = np.sum([self.vectors[word] for word in span if word in self.vectors], axis=0)
            self._directions[span] = total / (np.linalg.norm(total) or 1)
        return self._directions[span]
