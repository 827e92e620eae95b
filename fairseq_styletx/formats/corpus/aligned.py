"""A user's aligned texts: a table with a column for each style, or line-aligned files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import split_tables, style_files, training_files
from fairseq_styletx.formats.corpus.likeness import (
    are_aligned,
    are_sentences,
    are_texts,
    first_slip,
)
from fairseq_styletx.formats.corpus.references import read_references, read_sources
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.formats.tables.columns import locate, matches, plain
from fairseq_styletx.text.styles import style_name

# For each style, its texts in one row. Several are several references.
AlignedRow = dict[str, list[str]]
# The cells under each name, of a table or a folder.
Columns = dict[str, list[str]]


def stem(name: str) -> str:
    """The name without the number of a further reference, as in `formal_2`."""
    return re.sub(r"(?<=[^\W\d_])[\s_.-]*\d+$", "", name.strip())


def has_aligned_files(source: Source) -> bool:
    """Of a source that has been read as labelled texts."""
    if not source.path.is_dir() or split_tables(source.path):
        return False
    paths = list(training_files(source.path).values())[:2]
    try:
        first, second = (read_lines(path, source.encoding) for path in paths)
    except InputError:  # Of a style that was not asked for.
        return False
    return len(first) == len(second) and are_aligned(first, second)


def _by_stem(names: Iterable[str]) -> dict[str, list[str]]:
    """A number that sets no column apart from a sibling stays in its name."""
    groups: dict[str, list[str]] = {}
    for name in names:
        groups.setdefault(plain(stem(name)), []).append(name)
    if len(groups) == 1:
        return {name: [name] for group in groups.values() for name in group}
    return {key if len(group) > 1 else group[0]: group for key, group in groups.items()}


@dataclass(frozen=True)
class Aligned:
    """`styles` are in the order given. `valid` is empty unless the user set some rows aside."""

    styles: list[str]
    train: list[AlignedRow]
    valid: list[AlignedRow]
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class AlignedSource:
    """`names` are the source's column and those of its references. Without any, all are styles."""

    source: Source
    names: tuple[str, ...] = ()
    parallel: bool = False

    def read(self) -> Aligned:
        path = self.source.existing_path
        tables = split_tables(path) if path.is_dir() else [path]
        if not (tables or self.parallel):
            raise InputError(
                f"{path} has a file for each style; add --parallel if they are aligned"
            )
        splits = list(map(self._of_table, tables)) or self._of_folder()
        groups = self._named(splits[0]) if self.names else self._found(splits[0], bool(tables))
        styles = [style_name(name) for name in self.source.styles or groups]
        if not len(styles) == len(set(styles)) == len(groups):
            raise InputError(
                f"give --styles {len(groups)} different names, for {', '.join(map(repr, groups))}"
            )
        where = tables[-1] if tables else path
        rows = [
            _rows(split, dict(zip(styles, groups.values(), strict=True)), where) for split in splits
        ]
        read = zip(styles, groups.values(), strict=True)
        named = (f"{style} from {', '.join(map(repr, names))}" for style, names in read)
        notes = [f"Read, as styles (--styles): {'; '.join(named)}", *_slips(rows[0], styles)]
        return Aligned(styles, rows[0], rows[1] if len(rows) > 1 else [], notes)

    def _of_table(self, path: Path) -> Columns:
        table = self.source.open(path, {"--pairs": self.names[:1]} if self.names else {})
        names = [name for name in table.header if name.strip()]
        if self.names:
            wanted = {plain(stem(name)) for name in self.names}
            names = [name for name in names if plain(stem(name)) in wanted or len(self.names) < 2]
        for name in names:
            if len(matches(table.header, [name])) > 1:
                raise InputError(f"{path} has two columns named {name!r}; rename one")
        for name in self.names[1:]:
            if not any(plain(name) in (plain(found), plain(stem(found))) for found in names):
                locate(table.header, {"--pairs": [name]}, str(path))
        rows = [dict(zip(table.header, table.cells(row), strict=True)) for row in table]
        return {name: [without_missing(row[name]) for row in rows] for name in names}

    def _of_folder(self) -> list[Columns]:
        folder = self.source.path
        train, valid = (
            {name: read_sources(path, self.source.encoding) for name, path in files.items()}
            for files in (training_files(folder), style_files(folder, "valid"))
        )
        return [train, self._with_references(valid) or valid] if valid else [train]

    def _with_references(self, valid: Columns) -> Columns:
        """Validation texts that have references are aligned with those, not with each other."""
        folder, columns = self.source.path, dict[str, list[str]]()
        for source, target in permutations(valid, 2) if len(valid) == 2 else ():
            for lines in read_references(folder, "valid", source, target, self.source.encoding)[:1]:
                columns.setdefault(source, []).extend(valid[source])
                columns.setdefault(target, []).extend(lines)
        return columns

    def _named(self, columns: Columns) -> dict[str, list[str]]:
        def named(name: str) -> list[str]:
            same = [found for found in columns if plain(found) == plain(name)]
            numbered = [found for found in columns if plain(stem(found)) == plain(name)]
            if not numbered + same:
                raise InputError(
                    f"{self.source.path} has no {name!r}; give --pairs from: {', '.join(columns)}"
                )
            return same + numbered

        source, target, *others = self.names
        own = named(source)[0]
        references = [found for name in (target, *others) for found in named(name) if found != own]
        if not references:
            raise InputError(f"--pairs names {own!r} twice; give the column to rewrite it into")
        is_numbered = bool(others) and plain(stem(target)) != plain(stem(source))
        return {own: [own], stem(target) if is_numbered else target: [*dict.fromkeys(references)]}

    def _found(self, columns: Columns, is_table: bool) -> dict[str, list[str]]:
        if not is_table:
            return _by_stem(columns)
        texts = [name for name, cells in columns.items() if are_texts(cells)]
        groups = _by_stem(
            name
            for name in texts
            if any(are_aligned(columns[name], columns[other]) for other in texts if other != name)
        )
        if len(groups) < 2:
            raise NoPairsError(
                f"{self.source.path} has no two columns whose texts go together; name them with "
                "--pairs FROM,TO"
            )
        if are_sentences(list(groups)) and not self.source.styles:
            raise InputError(
                f"{self.source.path} seems to begin with texts; add a header that names the "
                "styles, or give --no-header --pairs 1,2 --styles FROM,TO"
            )
        return groups


class NoPairsError(InputError):
    """A table was searched for aligned columns, and has none."""


def _slips(rows: list[AlignedRow], styles: list[str]) -> list[str]:
    first, *others = ([next(iter(row[style]), "") for row in rows] for style in styles)
    return [
        f"warning: by {text[:40]!r}, {style} seems to have slipped out of line with {styles[0]}; "
        "look for a missing or extra line there or just before"
        for style, texts in zip(styles[1:], others, strict=True)
        if (text := first_slip(first, texts)) is not None
    ]


def _rows(columns: Columns, groups: dict[str, list[str]], where: Path) -> list[AlignedRow]:
    by_name = {plain(name): cells for name, cells in columns.items()}
    found = {}
    for style, names in groups.items():
        found[style] = [by_name[plain(name)] for name in names if plain(name) in by_name]
        if not found[style]:
            raise InputError(f"{where} has no {names[0]!r} for validation; add it, or remove them")
    sizes = {style: len(own[0]) for style, own in found.items()}
    longest = max(len(cells) for own in found.values() for cells in own)
    if min(sizes.values()) < longest:
        counts = ", ".join(f"{name} {len(cells):,}" for name, cells in columns.items())
        raise InputError(
            f"{where}: the files have different numbers of lines ({counts}); align them, or leave "
            "out --parallel"
        )
    return [
        {
            style: [cells[n] for cells in own if n < len(cells) and cells[n].strip()]
            for style, own in found.items()
        }
        for n in range(longest)
    ]
