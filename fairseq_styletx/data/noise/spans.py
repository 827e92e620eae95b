"""Relevance-guided style noise: swap a sentence's style spans for another style's."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from random import Random

import numpy as np
from fairseq.dataclass import FairseqDataclass

from fairseq_styletx.compat import option
from fairseq_styletx.data.sentence import WordIds, Words

Span = tuple[WordIds, ...]

NO_WORD: WordIds = ()
WIDE = "wide"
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


def _neighbours(words: Words, start: int, end: int) -> tuple[WordIds, WordIds]:
    return words[start - 1] if start else NO_WORD, words[end] if end < len(words) else NO_WORD


def _contexts(words: Words, start: int, end: int) -> list[Hashable]:
    """What surrounds a span, from the most telling to nothing at all."""
    left, right = _neighbours(words, start, end)
    return [(left, right), (left, None), (None, right), None]


def _widenings(marks: Sequence[bool], start: int, end: int) -> list[tuple[int, int]]:
    """The span with the word before it, and with the word after it, where there is one."""
    wider = [(start - 1, end), (start, end + 1)]
    return [(first, last) for first, last in wider if first >= 0 and last <= len(marks)]


@dataclass
class SpanNoiseConfig(FairseqDataclass):
    span_drop: float = option(0.1, "chance that a style span is dropped")
    span_keep: float = option(0.04, "chance that a style span stays")
    span_widen: float = option(0.3, "chance that a span is swapped together with a neighbour")
    span_draws: int = option(3, "replacements drawn for a span; the nearest in meaning is taken")
    single_words: bool = option(False, "swap word for word instead of span for span")


class SpanNoise:
    """A span gives way to one seen in the other style between the same neighbours.

    Of several such spans the nearest in meaning is taken, so that restoring the sentence teaches
    opposites rather than any word of the style. Widened spans teach edits that need a neighbour
    to change too, such as an auxiliary with its negation.
    """

    def __init__(
        self,
        cfg: SpanNoiseConfig,
        sentences: Iterable[tuple[Words, Sequence[bool], int]],
        vectors: Mapping[Hashable, np.ndarray],
    ) -> None:
        """`sentences` gives each one's words, which of them carry its style, and that style."""
        self.drop, self.keep, self.draws = cfg.span_drop, cfg.span_keep, cfg.span_draws
        self.single_words = cfg.single_words
        self.widen = 0.0 if cfg.single_words else cfg.span_widen
        self.vectors = vectors
        self._directions: dict[Span, np.ndarray] = {}
        self._seen: defaultdict[tuple[int, Hashable], list[Span]] = defaultdict(list)
        for words, marks, style in sentences:
            for start, end in marked_spans(marks, self.single_words):
                span = tuple(words[start:end])
                for context in _contexts(words, start, end):
                    self._seen[style, context].append(span)
                for first, last in _widenings(marks, start, end) if self.widen else []:
                    context = WIDE, _neighbours(words, first, last)
                    self._seen[style, context].append(tuple(words[first:last]))

    def __call__(self, words: Words, marks: Sequence[bool], style: int, rng: Random) -> Words:
        """Move the marked spans of `words` towards `style`."""
        noised, done = [], 0
        for start, end in marked_spans(marks, self.single_words):
            chance = rng.random()
            if chance < self.keep:
                continue
            replacement: Span = ()
            if chance >= self.keep + self.drop:
                options = [(start, end, context) for context in _contexts(words, start, end)]
                wider = [span for span in _widenings(marks, start, end) if span[0] >= done]
                if wider and rng.random() < self.widen:
                    first, last = rng.choice(wider)
                    options.insert(0, (first, last, (WIDE, _neighbours(words, first, last))))
                for first, last, context in options:
                    if len(choices := self._seen.get((style, context), [])) >= LEAST_CHOICES:
                        start, end = first, last
                        replacement = self._nearest(tuple(words[start:end]), choices, rng)
                        break
            noised += [*words[done:start], *replacement]
            done = end
        return noised + words[done:] or words

    def _nearest(self, original: Span, choices: list[Span], rng: Random) -> Span:
        direction = self._direction(original)
        drawn = rng.choices(choices, k=self.draws)
        return max(drawn, key=lambda span: float(np.sum(self._direction(span) * direction)))

    def _direction(self, span: Span) -> np.ndarray:
        if span not in self._directions:
            total = np.sum([self.vectors[word] for word in span if word in self.vectors], axis=0)
            self._directions[span] = total / (np.linalg.norm(total) or 1)
        return self._directions[span]
