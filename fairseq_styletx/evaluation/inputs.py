"""Finding the sources, references and outputs to evaluate."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.cleaning import MIN_SENTENCES
from fairseq_styletx.formats.corpus.folder import (
    reference_files,
    style_files,
    style_path,
    training_files,
)
from fairseq_styletx.formats.corpus.references import read_aligned, read_sources
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.text.segmentation import MAX_WORDS
from fairseq_styletx.text.unspaced import is_unspaced


@dataclass(frozen=True)
class Direction:
    """The sentences of one style, to be rewritten into another."""

    source_style: str
    target_style: str
    source_path: Path
    sources: list[str]
    references: list[list[str]]
    encoding: str

    @property
    def name(self) -> str:
        return f"{self.source_style}-{self.target_style}"

    def read_aligned(self, path: Path) -> list[str]:
        return read_aligned(path, self.source_path, len(self.sources), self.encoding)

    def read_outputs(self, system: Path) -> list[str]:
        path = system / self.name if system.is_dir() else system
        if not path.is_file():
            raise InputError(f"{path} is missing; every system needs the same directions")
        return self.read_aligned(path)


def choose_tokenizer(sentences: Sequence[str], if_spaced: str = "none") -> str:
    """sacrebleu's other tokenisers would take an unspaced clause for one word."""
    return "char" if is_unspaced(sentences) else if_spaced


def read_training_sentences(folder: Path, encoding: str) -> dict[str, list[str]]:
    """Each style's lines, whole and with their repeats, for the judges to learn from."""
    sentences = {}
    for style, path in training_files(folder).items():
        lines = (line.split() for line in read_lines(path, encoding))
        sentences[style] = [" ".join(words) for words in lines if 0 < len(words) <= MAX_WORDS]
        if len(sentences[style]) < MIN_SENTENCES:
            raise InputError(
                f"{path} has {len(sentences[style])} sentences of 1 to {MAX_WORDS} words; "
                f"give at least {MIN_SENTENCES}, one a line"
            )
    return sentences


def choose_directions(
    styles: list[str], system: Path, source: str | None, target: str | None
) -> list[tuple[str, str]]:
    """The directions that `system` has files for, or the one that a single file is said to be."""
    pairs = [
        (s, t) for s, t in permutations(styles, 2) if source in (None, s) and target in (None, t)
    ]
    if not pairs:
        raise InputError("--from and --to are the same style; give two different ones")
    if system.is_dir():
        found = [pair for pair in pairs if (system / "-".join(pair)).is_file()]
        if not found:
            raise InputError(f"{system} has no outputs; name them like {'-'.join(pairs[0])}")
        return found
    if not system.exists():
        raise InputError(f"{system} does not exist; give a file of outputs or a folder of them")
    if len(pairs) > 1:
        raise InputError(f"{system} is one file; say which direction it is with --from and --to")
    return pairs


def read_direction(
    data: Path, split: str, source: str, target: str, parallel: bool, encoding: str
) -> Direction:
    """If parallel, the target's file is the one reference."""
    files = style_files(data, split)
    for style in [source, target] if parallel else [source]:
        if style not in files:
            missing = style_path(data, split, style)
            raise InputError(f"{missing} is missing; add it or change --split")
    paths = [files[target]] if parallel else reference_files(data, split, source, target)
    return direction_from_files(source, target, files[source], paths, encoding)


def direction_from_files(
    source: str, target: str, path: Path, references: Sequence[Path], encoding: str
) -> Direction:
    sources = read_sources(path, encoding)
    if not sources:
        raise InputError(f"{path} is empty; give the sentences that were rewritten")
    direction = Direction(source, target, path, sources, [], encoding)
    direction.references.extend(map(direction.read_aligned, references))
    return direction
