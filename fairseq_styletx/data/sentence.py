"""A sentence is words that know their place in the typed text and their token ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import NamedTuple

# What noise, distance and the lexicon see of a word: its one or more token ids.
WordIds = tuple[int, ...]
Words = list[WordIds]
# The start and end of a run of a sentence's words.
Stretch = tuple[int, int]


def token_ids(words: Iterable[WordIds]) -> list[int]:
    return list(chain.from_iterable(words))


def word_starts(words: Words) -> list[int]:
    """The place of each word's first token."""
    return list(accumulate(map(len, words), initial=0))[:-1]


class Word(NamedTuple):
    text: str
    start: int
    end: int
    ids: WordIds


@dataclass(frozen=True)
class Sentence:
    """What lies between the words, such as spacing and emoji, no model sees."""

    text: str
    words: tuple[Word, ...]
    # The spellings of the temporary ids that follow the vocabulary's own.
    unknown_words: Sequence[str] = ()

    @property
    def word_ids(self) -> Words:
        return [word.ids for word in self.words]

    @property
    def ids(self) -> list[int]:
        return token_ids(self.word_ids)
