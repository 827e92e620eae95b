"""Reading files that have one line for each line of another."""

from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import reference_files, style_files
from fairseq_styletx.formats.lines import read_lines


def read_sources(path: Path, encoding: str) -> list[str]:
    """Without the blank lines at the end."""
    lines = read_lines(path, encoding)
    while lines and not lines[-1].strip():
        lines.pop()
    return lines


def read_aligned(path: Path, source_path: Path, count: int, encoding: str) -> list[str]:
    """One line for each of `count` sources. Spare blank lines at the end are ignored."""
    lines = read_lines(path, encoding)
    while len(lines) > count and not lines[-1].strip():
        lines.pop()
    if len(lines) != count:
        raise InputError(
            f"{path} has {len(lines)} lines but {source_path} has {count}; "
            "give exactly one line for each"
        )
    return lines


def read_references(
    folder: Path, split: str, source: str, target: str, encoding: str
) -> list[list[str]]:
    """Each person's rewrites of a split's `source` file."""
    source_path = style_files(folder, split)[source]
    count = len(read_sources(source_path, encoding))
    paths = reference_files(folder, split, source, target)
    return [read_aligned(path, source_path, count, encoding) for path in paths]
