"""A user's corpus: a folder of `train.<style>` files, and `valid.` and `test.` ones like them."""

import hashlib
import json
import logging
import re
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fairseq_styletx.data.sentence import MAX_WORDS
from fairseq_styletx.data.text import read_lines, write_lines
from fairseq_styletx.errors import InputError

logger = logging.getLogger(__name__)

MIN_SENTENCES = 10
# Validation rewrites every sentence after every epoch, so it is kept small.
MAX_VALID_SENTENCES = 1000
HELD_OUT_SHARE = 0.05


def style_files(folder: Path, split: str) -> dict[str, Path]:
    """The `<split>.<style>` files by style. The split's case and a final `.txt` don't matter."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds {split}.<style> files")
    files: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        match = re.fullmatch(rf"{split}\.(.+?)(\.txt)?", path.name, re.IGNORECASE)
        if not match:
            continue
        style = match[1]
        if not re.fullmatch(r"\w[\w-]*", style):
            raise InputError(
                f"{path}: a style's name may have only letters, digits, _ and -; rename it"
            )
        if style in files:
            raise InputError(f"{files[style]} and {path} are both style {style!r}; keep one")
        files[style] = path
    return dict(sorted(files.items()))


def read_sentences(path: Path, at_least: int) -> list[str]:
    """The lines a model can train on, with single spaces between their words."""
    lines = [line.split() for line in read_lines(path)]
    sentences = [" ".join(words) for words in lines if 0 < len(words) <= MAX_WORDS]
    if len(sentences) < at_least:
        raise InputError(
            f"{path} has {len(sentences)} sentences of 1 to {MAX_WORDS} words; "
            f"give at least {at_least}, one a line"
        )
    if too_long := sum(len(words) > MAX_WORDS for words in lines):
        logger.warning(f"{path}: left out {too_long} lines of more than {MAX_WORDS} words")
    return sentences


def read_training_sentences(folder: Path) -> dict[str, list[str]]:
    files = style_files(folder, "train")
    if len(files) < 2:
        raise InputError(
            f"{folder} has {len(files)} train.<style> files and two or more are needed, "
            "such as train.formal and train.informal"
        )
    return {style: read_sentences(path, MIN_SENTENCES) for style, path in files.items()}


@dataclass(frozen=True)
class TextCorpus:
    train: dict[str, list[str]]
    valid: dict[str, list[str]]

    @classmethod
    def read(cls, folder: Path) -> "TextCorpus":
        """Read a folder, holding out validation sentences for any style that has none."""
        train, valid = read_training_sentences(folder), {}
        valid_files = style_files(folder, "valid")
        for style, path in valid_files.items():
            if style not in train:
                raise InputError(f"{path} has no train.{style} beside it; rename or remove it")
        rng = Random(0)
        for style, sentences in train.items():
            if style in valid_files:
                given = read_sentences(valid_files[style], at_least=1)
                valid[style] = rng.sample(given, min(len(given), MAX_VALID_SENTENCES))
                continue
            distinct = list(dict.fromkeys(sentences))
            if len(distinct) < 2:
                raise InputError(
                    f"{folder}: every sentence of style {style!r} is the same; add others"
                )
            count = min(max(1, round(HELD_OUT_SHARE * len(distinct))), MAX_VALID_SENTENCES)
            valid[style] = rng.sample(distinct, count)
            held_out = set(valid[style])
            train[style] = [sentence for sentence in sentences if sentence not in held_out]
        return cls(train, valid)

    @property
    def styles(self) -> list[str]:
        return list(self.train)

    @property
    def sentences(self) -> list[str]:
        return [sentence for sentences in self.train.values() for sentence in sentences]

    @property
    def summary(self) -> str:
        counts = (f"{s} {len(self.train[s]):,} + {len(self.valid[s]):,}" for s in self.styles)
        return f"Sentences for training + validation: {', '.join(counts)}"

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.train, self.valid]).encode()).hexdigest()

    def write(self, folder: Path) -> None:
        """Write the files `fairseq-preprocess` reads. `all` is for building the dictionary."""
        for style in self.styles:
            write_lines(folder / f"train.{style}", self.train[style])
            write_lines(folder / f"valid.{style}", self.valid[style])
        write_lines(folder / "all", self.sentences)
