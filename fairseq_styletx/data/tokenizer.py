"""Cutting typed text into a model's words, each of which remembers its place."""

import html
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.english.words import ABBREVIATIONS
from fairseq_styletx.text.protected import ENTITY, protected_spans
from fairseq_styletx.text.segmentation import fold

_CHUNK = regex.compile(r"[^\s\u2581\u200b\ufeff\p{Cc}\p{Cs}]+")
_GRAPHEME = regex.compile(rf"{ENTITY}|\X")
# To a model, a dot on its own ends the sentence, so those of "p.m." stay in their word.
_SHORTENED = r"\d{0,2}\p{L}(?:\.\p{L}\b)++\.?|(?i:\L<abbreviations>)\.(?!\.)"
_PART = regex.compile(
    rf"[{UNSPACED}]+|{_SHORTENED}|\w+(?:(?:['-]|(?<=\d)[.,:](?=\d))\w+)*|([.-])\1+|\X",
    abbreviations=ABBREVIATIONS,
)
# No dictionary has a longer word in a script without spaces.
LONGEST_UNSPACED_WORD = 12
_IS_UNSPACED = regex.compile(rf"[{UNSPACED}]")


class Cut(NamedTuple):
    """A word's symbols as a dictionary would list them, and its place in the text."""

    symbols: list[str]
    start: int
    end: int


Tokenizer = Callable[[str], Iterable[Cut]]
# Cuts folded text that has no spaces.
ChunkCutter = Callable[[str], Iterable[tuple[list[str], int, int]]]


def cut_typed(cut_chunk: ChunkCutter, text: str) -> Iterator[Cut]:
    """Markup is passed over like white space, and an address or a placeholder is one word."""
    done = 0
    for start, end, kind in protected_spans(text):
        if kind != "fact":
            yield from _cut_prose(cut_chunk, text, done, start)
            if kind == "name":
                yield Cut([text[start:end]], start, end)
            done = end
    yield from _cut_prose(cut_chunk, text, done, len(text))


def _cut_prose(cut_chunk: ChunkCutter, text: str, first: int, last: int) -> Iterator[Cut]:
    for chunk in _CHUNK.finditer(text, first, last):
        folded = fold(chunk[0])
        places = list(range(chunk.start(), chunk.end() + 1))
        if len(folded) != len(chunk[0]) or not folded.isascii() or "&" in folded:
            found = _GRAPHEME.finditer(chunk[0])
            graphemes = [(fold(html.unescape(m[0])), m.start()) for m in found]
            folded = "".join(grapheme for grapheme, _ in graphemes)
            places = [chunk.start() + start for grapheme, start in graphemes for _ in grapheme]
            places.append(chunk.end())
        for symbols, start, end in cut_chunk(folded):
            yield Cut(symbols, places[start], places[end])


@dataclass(frozen=True)
class DictionaryCutter:
    """Tokenises text as a pre-tokenised corpus was, going by that corpus's dictionary alone."""

    # The commonest words have the lowest numbers.
    known: Mapping[str, int]

    def __call__(self, chunk: str) -> Iterator[tuple[list[str], int, int]]:
        parts = [match[0] for match in _PART.finditer(chunk)]
        # Whole, unless it is only a slip of the corpus's tokeniser, such as a rare "good."
        if self._knows(chunk) and not (
            chunk[0].isalpha() and self._rank(parts[0]) < self._rank(chunk)
        ):
            parts = [chunk]
        start = 0
        for word in (word for part in parts for word in self._split(part)):
            symbol = word if word in self.known or not self._knows(word) else word.lower()
            yield [symbol], start, start + len(word)
            start += len(word)

    def _knows(self, word: str) -> bool:
        return word in self.known or word.lower() in self.known

    def _rank(self, word: str) -> float:
        return self.known.get(word, self.known.get(word.lower(), math.inf))

    def _split(self, part: str) -> list[str]:
        if self._knows(part):
            return [part]
        if _IS_UNSPACED.match(part):
            return list(self._longest_matches(part))
        if (apostrophe := part.rfind("'")) > 0:
            # A clitic starts at its apostrophe, or a letter before it.
            for start in (apostrophe - 1, apostrophe):
                if start and self._knows(part[start:]):
                    return [part[:start], part[start:]]
        return [part]

    def _longest_matches(self, part: str) -> Iterator[str]:
        start = 0
        while start < len(part):
            options = (part[start : start + n] for n in range(LONGEST_UNSPACED_WORD, 1, -1))
            word = next(filter(self._knows, options), part[start])
            yield word
            start += len(word)
