"""Everything that a comparison reads, checked before any judge is trained or loaded."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.inputs import (
    Direction,
    choose_directions,
    direction_from_files,
    read_direction,
    read_training_sentences,
)
from fairseq_styletx.formats.corpus.cleaning import sample
from fairseq_styletx.formats.corpus.folder import reference_path, style_files
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.text.styles import style_index, style_name

MOST_HELD_OUT = 1000


@dataclass(frozen=True)
class Benchmark:
    """`held_out` has real sentences to test the judges on. A system has lines by direction."""

    directions: list[Direction]
    systems: list[tuple[str, list[list[str]]]]
    held_out: dict[str, list[str]]
    training: dict[str, list[str]]
    split: str | None = None


def _read_systems(
    paths: Sequence[Path], directions: Sequence[Direction]
) -> list[tuple[str, list[list[str]]]]:
    names = [path.resolve().name for path in paths]
    if len(set(names)) < len(names):
        names = list(map(str, paths))
    outputs = ([direction.read_outputs(path) for direction in directions] for path in paths)
    return list(zip(names, outputs, strict=True))


def _held_out(
    sentences: dict[str, list[str]], training: dict[str, list[str]]
) -> dict[str, list[str]]:
    seen = {"", *(line for lines in training.values() for line in lines)}
    unseen = {
        style: [line for line in lines if " ".join(line.split()) not in seen]
        for style, lines in sentences.items()
    }
    return sample({style: lines for style, lines in unseen.items() if lines}, MOST_HELD_OUT)


def from_folder(
    data: Path,
    systems: Sequence[Path],
    split: str,
    source: str | None,
    target: str | None,
    parallel: bool,
    encoding: str,
) -> Benchmark:
    training = read_training_sentences(data, encoding)
    styles = list(training)
    source, target = (name and styles[style_index(styles, name)] for name in (source, target))
    pairs = {pair for path in systems for pair in choose_directions(styles, path, source, target)}
    directions = [read_direction(data, split, *pair, parallel, encoding) for pair in sorted(pairs)]
    lacking = [direction for direction in directions if not direction.references]
    if 0 < len(lacking) < len(directions):
        missing = reference_path(data, split, lacking[0].source_style, lacking[0].target_style)
        raise InputError(
            f"{data} has no references for {lacking[0].name}; add {missing}, "
            "or evaluate one direction with --from and --to"
        )
    # Of every style, since a judge with one answer for everything is always right about one.
    files = style_files(data, split)
    real = {style: read_lines(files[style], encoding) for style in styles if style in files}
    held_out = _held_out(real, training)
    return Benchmark(directions, _read_systems(systems, directions), held_out, training, split)


def from_files(
    sources: Path,
    references: Sequence[Path],
    systems: Sequence[Path],
    source: str | None,
    target: str | None,
    encoding: str,
) -> Benchmark:
    for path in [sources, *references, *systems]:
        if not path.exists() or path.is_dir():
            problem = "is a folder" if path.exists() else "does not exist"
            raise InputError(f"{path} {problem}; with --source, give files of one text a line")
    styles = style_name(source or "source"), style_name(target or "target")
    if styles[0] == styles[1]:
        raise InputError("--from and --to are the same style; give two different ones")
    direction = direction_from_files(*styles, sources, references, encoding)
    held_out = _held_out({direction.source_style: direction.sources}, {})
    return Benchmark([direction], _read_systems(systems, [direction]), held_out, {})
