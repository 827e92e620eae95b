"""How much of their wording two texts share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

import regex

from fairseq_styletx.text.characters import UNSPACED

# Two texts that share more of their phrases than this are near-copies.
MOST_SHARED = 0.65

_TOKEN = regex.compile(rf"(?V1)[\w--[{UNSPACED}]]++|\S")


def folded_words(text: str) -> list[str]:
    """And its marks, without letter case."""
    return _TOKEN.findall(text.casefold())


def _shared(first: Counter[Any], second: Counter[Any]) -> float:
    return 2 * (first & second).total() / max(first.total() + second.total(), 1)


def kept_share(text: str, other: str) -> float:
    """Dice's coefficient of their words and marks."""
    return _shared(Counter(folded_words(text)), Counter(folded_words(other)))


def phrase_share(text: str, other: str) -> float:
    """The same, of neighbouring pairs of words. Marks and letter case make no difference."""
    words = ([token for token in folded_words(own) if token.isalnum()] for own in (text, other))
    return _shared(*(Counter(pairwise(["", *own, ""])) for own in words))


def is_a_variant(text: str, others: Iterable[str]) -> bool:
    return all(phrase_share(text, other) <= MOST_SHARED for other in others)


def dropped_words(pairs: Iterable[Sequence[str]]) -> Counter[str]:
    """The words that no rewrite has, each with the number of sources that do."""
    sets = [
        [{w for w in folded_words(text) if w.isalpha() and w[1:]} for text in pair]
        for pair in pairs
    ]
    kept = {word for _, rewrite in sets for word in rewrite}
    return Counter(word for source, _ in sets for word in sorted(source - kept))
