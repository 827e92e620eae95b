"""Telling which entries of a vocabulary may identify somebody."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

import regex

from fairseq_styletx.formats.corpus.subwords import SPACE

# A vocabulary may be in lower case, so the names are noted while the text still shows them.
NAMES_FILE = "names"
# A word that is seen more often is hardly about one person.
RARE = 10
LEAST_DIGITS = 4
LEAST_LETTERS = 4

_WORD = regex.compile(r"[\p{L}\p{M}]+")
_ADDRESS = regex.compile(r"@\w|\w@|://|\w\w\.\p{L}{2,}")


class PersonalEntry(NamedTuple):
    kind: str
    text: str


def find_names(sentences: Iterable[str]) -> list[str]:
    """Words that mostly have a capital inside a sentence, or are rare and never without one."""
    first, inner = Counter[str](), Counter[str]()
    for sentence in sentences:
        words = _WORD.findall(sentence)
        first.update(words[:1])
        inner.update(words[1:])
    seen = first + inner
    names = (
        word
        for word, count in seen.items()
        if len(word) > 1 and word[0].isupper()
        if inner[word] > seen[word.lower()] or (count <= RARE and not seen[word.lower()])
    )
    return sorted({name.lower() for name in names})


def personal_entries(counts: Mapping[str, int], names: Set[str]) -> Iterator[PersonalEntry]:
    """Where the text showed no names, as in lower case, any rare word may be one."""
    totals = Counter[str]()
    for entry, count in counts.items():
        totals[entry.lstrip(SPACE)] += count
    for text, count in totals.items():
        words = _WORD.findall(text.lower())
        if _ADDRESS.search(text):
            yield PersonalEntry("address", text)
        elif sum(map(str.isdecimal, text)) >= LEAST_DIGITS:
            yield PersonalEntry("number", text)
        elif words and max(words, key=len) in names:
            yield PersonalEntry("name", text)
        elif not names and 0 < count <= RARE and len("".join(words)) >= LEAST_LETTERS:
            yield PersonalEntry("rare word", text)
