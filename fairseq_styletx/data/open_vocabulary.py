"""The dictionary through which fairseq's commands and its hub read and print text."""

from typing import Any

import torch
from torch import Tensor

from fairseq_styletx.data.sentence import Sentence
from fairseq_styletx.data.vocabulary import EOS, UNK, Vocabulary


class OpenVocabulary(Vocabulary):
    """Remembers each unknown word that it reads, since fairseq passes on nothing but ids.

    The first temporary id stands for a word that binarizing has lost. Spelt `<unk>`, that would
    be taken for a tag, which no rewrite may drop or move.
    """

    def __init__(self, closed: Vocabulary) -> None:
        self.__dict__.update(vars(closed))
        self.unknown_words: list[str] = ["unk"]
        self._temporary_ids: dict[str, int] = {}

    def read(self, line: str) -> list[int]:
        # fairseq reads its input as plain UTF-8, which keeps a byte order mark.
        [sentence] = self.parse([line.removeprefix("\ufeff")])
        return [
            token if token < self.size else self._id(sentence.unknown_words[token - self.size])
            for token in sentence.ids
        ]

    def _id(self, word: str) -> int:
        if word not in self._temporary_ids:
            self._temporary_ids[word] = self.size + len(self.unknown_words)
            self.unknown_words.append(word)
        return self._temporary_ids[word]

    def encode_line(self, line: str, add_if_not_exist: bool = True, **options: Any) -> Tensor:
        """The commands also ask to add their outputs' words, which no model could then read."""
        if add_if_not_exist or options:
            return super().encode_line(line, add_if_not_exist=False, **options)
        return torch.tensor([*self.read(line), EOS])

    def source(self, tokens: list[int]) -> Sentence:
        return self.sentence([self.size if token == UNK else token for token in tokens])

    def printable(self, tokens: list[int]) -> list[int]:
        return [UNK if token == self.size else token for token in tokens]
