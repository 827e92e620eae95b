"""fairseq's dictionary, able to carry typed words that it does not know."""

import re
from collections.abc import Iterable, Sequence

from fairseq.data import Dictionary

from fairseq_styletx.data.sentence import Sentence, Word, Words

# Every fairseq dictionary starts with these symbols.
BOS, PAD, EOS, UNK = range(4)


class Vocabulary(Dictionary):
    """An unknown typed word gets a temporary id from `size` upwards.

    Models see such ids as `UNK`. The generator puts them back, and fairseq then prints the word
    like any other. The ids hold until the next call of `parse`.
    """

    def __init__(self) -> None:
        super().__init__()
        self.size = len(self)
        self._unknown_words: list[str] = []

    @classmethod
    def load(cls, path: str) -> "Vocabulary":
        vocabulary = super().load(path)
        vocabulary.size = len(vocabulary)
        return vocabulary

    def __getitem__(self, token: int) -> str:
        if token < self.size:
            return self.symbols[token]
        return self._unknown_words[token - self.size]

    def parse(self, texts: Iterable[str]) -> list[Sentence]:
        """Split typed texts into words at white space."""
        unknown: dict[str, int] = {}

        def token(text: str) -> int:
            index = self.index(text)
            if UNK < index < self.size:
                return index
            return unknown.setdefault(text, self.size + len(unknown))

        sentences = [
            Sentence(
                text,
                tuple(
                    Word(m[0], m.start(), m.end(), (token(m[0]),))
                    for m in re.finditer(r"\S+", text)
                ),
            )
            for text in texts
        ]
        self._unknown_words = list(unknown)
        return sentences

    def sentence(self, tokens: Sequence[int]) -> Sentence:
        """Token ids as the sentence that they spell."""
        words, start = [], 0
        for text, ids in zip(self.spell(tokens), self.group(tokens), strict=True):
            words.append(Word(text, start, start + len(text), ids))
            start += len(text) + 1
        return Sentence(" ".join(word.text for word in words), tuple(words))

    def group(self, tokens: Sequence[int]) -> Words:
        """Group token ids into words. A `<pad>` or `</s>` written in a corpus counts as unknown."""
        return [(max(token, UNK),) for token in tokens]

    def spell(self, tokens: Sequence[int]) -> list[str]:
        """The text of each word."""
        return ["".join(self[token] for token in word) for word in self.group(tokens)]
