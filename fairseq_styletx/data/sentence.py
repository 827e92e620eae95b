"""A sentence is words that know their place in the typed text and their token ids."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

# Longer sentences are left out of training and pass through rewriting unchanged.
MAX_WORDS = 100

# What noise, distance and the lexicon see of a word: its one or more token ids.
WordIds = tuple[int, ...]
Words = list[WordIds]


def token_ids(words: Iterable[WordIds]) -> list[int]:
    return [token for word in words for token in word]


@dataclass(frozen=True)
class Word:
    text: str
    start: int
    end: int
    ids: WordIds


@dataclass(frozen=True)
class Sentence:
    text: str
    words: tuple[Word, ...]

    @property
    def ids(self) -> list[int]:
        return token_ids(word.ids for word in self.words)

    def rewritten(self, new_words: Sequence[str]) -> str:
        """The text with `new_words` in place of its own, and unchanged stretches as typed."""
        if not self.words:
            return self.text
        matcher = SequenceMatcher(None, [w.text for w in self.words], new_words, autojunk=False)
        stretches = []
        for edit, start, end, new_start, new_end in matcher.get_opcodes():
            if edit == "equal":
                stretches.append(self.text[self.words[start].start : self.words[end - 1].end])
            else:
                stretches += new_words[new_start:new_end]
        before, after = self.text[: self.words[0].start], self.text[self.words[-1].end :]
        return before + " ".join(stretches) + after
