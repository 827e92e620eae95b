"""A benchmark's folder as the stock commands read it: tokenised, with no line cut or dropped."""

from itertools import permutations
from pathlib import Path

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import (
    reference_name,
    style_files,
    style_path,
    training_files,
)
from fairseq_styletx.formats.corpus.prepared import write_prepared
from fairseq_styletx.formats.corpus.references import read_references, read_sources
from fairseq_styletx.text.segmentation import is_tokenised


def _read_split(data: Path, split: str, styles: list[str], encoding: str) -> dict[str, list[str]]:
    """The lines of each file, by its new name."""
    paths = training_files(data) if split == "train" else style_files(data, split)
    files = {}
    for style, path in paths.items():
        if style not in styles:
            raise InputError(f"{path} is not of a style to train on; rename or remove it")
        files[f"{split}.{style}"] = read_sources(path, encoding)
        if not files[f"{split}.{style}"]:
            raise InputError(f"{path} is empty; give one sentence a line")
    for source, target in permutations(styles, 2):
        if source in paths and split != "train":
            for number, lines in enumerate(read_references(data, split, source, target, encoding)):
                files[reference_name(split, source, target, number)] = lines
    return files


def write_plain(data: Path, folder: Path, encoding: str, lower_case: bool) -> list[str]:
    """Returns what to tell the user.

    The tokeniser is BLEU's usual one, so the copy scores as `data` does with `--tokenize 13a`.
    """
    styles, files = list(training_files(data)), dict[str, list[str]]()
    for split in ("train", "valid", "test"):
        files |= _read_split(data, split, styles, encoding)
    for style in styles:
        if f"valid.{style}" not in files:
            raise InputError(
                f"{style_path(data, 'valid', style)} is missing; add it, or leave out --plain to "
                "have some sentences set aside"
            )
    is_raw = not is_tokenised([line for style in styles for line in files[f"train.{style}"]])
    tokenize = Tokenizer13a() if is_raw else str

    def content(lines: list[str]) -> bytes:
        text = "".join(" ".join(tokenize(line).split()) + "\n" for line in lines)
        return (text.lower() if lower_case else text).encode()

    write_prepared(folder, {name: content(lines) for name, lines in files.items()})
    counts = (f"{name} {len(lines):,}" for name, lines in files.items() if "/" not in name)
    return [
        f"Lines: {', '.join(counts)}",
        f"Files of references: {sum('/' in name for name in files)}",
        "Tokens: " + ("cut by sacrebleu's 13a" if is_raw else "the text's own words"),
    ]
