"""A folder binarized by `fairseq-preprocess`: one file per style and one shared dictionary."""

import hashlib
import json
import math
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from fairseq.data import data_utils

from fairseq_styletx.data.sentence import Words
from fairseq_styletx.data.vocabulary import MOST_PIECES_IN_A_WORD, Vocabulary
from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.text.segmentation import MAX_WORDS

# Statistics of a larger corpus, such as its word vectors, come from a sample of this size.
STATISTICS_SENTENCES = 200_000


class Split:
    """The sentences of one split, numbered style after style."""

    def __init__(self, corpus: "Corpus", name: str, styles: list[str]) -> None:
        self.name = name
        self._vocabulary = corpus.vocabulary
        self._paths = []
        self._files = {}
        for style in styles:
            prefix = corpus.path(name, style)
            file = data_utils.load_indexed_dataset(str(prefix), corpus.vocabulary)
            if file is None or len(file) == 0:
                raise InputError(
                    f"{corpus.folder} has no {name} sentences of style {style!r}; binarize some "
                    f"with fairseq-preprocess --only-source --source-lang {style}"
                )
            self._files[corpus.styles.index(style)] = file
            self._paths.append(prefix if prefix.is_file() else Path(f"{prefix}.bin"))
        counts = [len(file) for file in self._files.values()]
        self._first = dict(zip(self._files, np.cumsum([0, *counts[:-1]]).tolist(), strict=True))
        self.styles = np.repeat(list(self._files), counts)
        self.lengths = lengths = np.concatenate([file.sizes for file in self._files.values()]) - 1
        longest = MAX_WORDS * (MOST_PIECES_IN_A_WORD if corpus.vocabulary.has_subwords else 1)
        self.trainable = np.flatnonzero((lengths > 0) & (lengths <= longest))

    def __len__(self) -> int:
        return len(self.styles)

    def __getitem__(self, index: int) -> Words:
        style = self.style(index)
        return self._vocabulary.group(self._files[style][index - self._first[style]].tolist()[:-1])

    def __iter__(self) -> Iterator[Words]:
        return map(self.__getitem__, range(len(self)))

    def style(self, index: int) -> int:
        return int(self.styles[index])

    @cached_property
    def for_statistics(self) -> list[int]:
        """The sentences to take statistics from, spread evenly over the split."""
        return self.trainable[:: math.ceil(len(self.trainable) / STATISTICS_SENTENCES)].tolist()

    def digest(self) -> bytes:
        return b"".join(hashlib.sha256(np.memmap(p, mode="r").data).digest() for p in self._paths)

    def sample(self, size: int, turn: int, seed: int) -> list[int]:
        """About `size` trainable sentences, the styles in equal shares; all of them if it is 0.

        Successive turns walk through one fixed shuffle of each style, so no sentence comes twice
        before the others of its style have come once.
        """
        if size == 0:
            return self.trainable.tolist()
        chosen = []
        for style in self._files:
            indices = self.trainable[self.styles[self.trainable] == style]
            order = np.random.default_rng([seed, style]).permutation(indices)
            share = min(len(order), max(1, size // len(self._files)))
            chosen += order.take(np.arange(turn * share, (turn + 1) * share), mode="wrap").tolist()
        return chosen


class Corpus:
    """Styles are named by the `dict.<style>.txt` files, so rewriting needs no other file."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        dictionaries = {path.name[5:-4]: path for path in folder.glob("dict.*.txt")}
        self.styles = sorted(dictionaries)
        if len(self.styles) < 2:
            raise InputError(
                f"{folder} holds {len(self.styles)} binarized styles and two or more are needed; "
                "run fairseq-preprocess --only-source --source-lang STYLE for each"
            )
        first, *others = (dictionaries[style] for style in self.styles)
        for path in others:
            if path.read_bytes() != first.read_bytes():
                raise InputError(
                    f"{path} differs from {first}; binarize every style with the same --srcdict"
                )
        try:
            self.vocabulary = Vocabulary.load(str(first))
        except Exception:  # fairseq raises the bare class for a file that is not UTF-8.
            raise DamagedModelError(f"{first} is not a fairseq dictionary; restore it") from None
        # Ties a checkpoint to the meaning of its token and style numbers.
        self.fingerprint = hashlib.sha256(
            json.dumps([self.styles, self.vocabulary.symbols]).encode()
        ).digest()

    def path(self, split: str, style: str) -> Path:
        """The text that `--dataset-impl raw` keeps, and the prefix of the binarized files."""
        return self.folder / f"{split}.{style}-None.{style}"

    def split(self, name: str, styles: list[str] | None = None) -> Split:
        return Split(self, name, styles or self.styles)
