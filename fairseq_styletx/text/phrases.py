"""Finding the words and phrases that a user wants kept, in time that ignores their number."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.segmentation import fold

_LETTER = rf"[\w--[_\u02bc\ufe0f\u200d{UNSPACED}]]"
_WORD = regex.compile(rf"(?V1){_LETTER}++|[\w&&[{UNSPACED}]]")
_MARK = regex.compile(r"\S")
# Tokenised text has a space before a clitic, which may start a letter before its apostrophe.
_CLITIC = regex.compile(r"(?<=\w)(?=\w')")


@dataclass
class _Node:
    """Of a tree of phrases by their words. A phrase that ends here has marks before and after."""

    children: dict[str, "_Node"] = field(default_factory=dict)
    endings: list[tuple[str, str, str]] = field(default_factory=list)


@functools.lru_cache(64)
def _trees(phrases: tuple[str, ...]) -> dict[regex.Pattern, _Node]:
    """One for the phrases that have words, and one for those of marks alone."""
    trees: dict[regex.Pattern, _Node] = {}
    for phrase in dict.fromkeys(filter(str.strip, phrases)):
        folded = fold(phrase).strip()
        unit = _WORD if _WORD.search(folded) else _MARK
        for spelling in {folded, _CLITIC.sub(" ", folded)}:
            node, words = trees.setdefault(unit, _Node()), list(unit.finditer(spelling))
            for word in words:
                node = node.children.setdefault(word[0].casefold(), _Node())
            node.endings.append((phrase, spelling[: words[0].start()], spelling[words[-1].end() :]))
    return trees


def occurrences(text: str, phrases: Sequence[str]) -> Iterator[tuple[str, Span, bool]]:
    """Each phrase found, its place, and whether it has its outer marks, like the sign of $89.

    Whole words match, whatever their case and the spacing or punctuation between them.
    """
    for unit, root in _trees(tuple(phrases)).items():
        begun: list[tuple[int, _Node]] = []
        for word in unit.finditer(text):
            key = fold(word[0]).casefold()
            begun = [
                (start, node.children[key])
                for start, node in [*begun, (word.start(), root)]
                if key in node.children
            ]
            for start, node in begun:
                for phrase, before, after in node.endings:
                    first, last = max(0, start - len(before)), word.end() + len(after)
                    opens = fold(text[first:start]) == before
                    closes = fold(text[word.end() : last]) == after
                    span = first if opens else start, last if closes else word.end()
                    yield phrase, span, opens and closes


def find_phrases(text: str, phrases: Sequence[str]) -> list[Span]:
    return sorted({span for _, span, _ in occurrences(text, phrases)})
