"""Writing a table with more columns: as a copy in its own format, or as text cells in another."""

import codecs
import csv
import re
from collections.abc import Iterable
from itertools import chain, count
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, BinaryIO, cast

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.base import Added, Cell, Extended, NewColumns, Repeated, Table
from fairseq_styletx.formats.tables.columns import matches
from fairseq_styletx.formats.tables.delimited import Delimited, inert
from fairseq_styletx.formats.tables.formats import BINARY_FORMATS, format_of
from fairseq_styletx.formats.tables.json_records import JsonRecords, dump

if TYPE_CHECKING:
    from fairseq_styletx.formats.tables.parquet import Parquet

_NUMBER = re.compile(r"-(\d+\.?\d*(e[-+]?\d+)?|inf)")


def output_format(table: Table | None, out: Path | None, as_json: bool) -> str | None:
    """The format of the table to write, or None for lines."""
    named = format_of(out) if out else None
    if as_json:
        if named not in (None, "json", "jsonl"):
            raise InputError(f"--json cannot fill {out}; name it .jsonl, or give --status")
        return None
    if named or not table:
        return named
    return "csv" if table.format in BINARY_FORMATS else table.format


def check_fit(table: Table, kind: str | None, names: NewColumns) -> None:
    """Refuse now what `write_table` could not write."""
    for name in names if kind else ():
        if matches(table.header, [name]):
            raise InputError(
                f"{table.path} has a column {name!r} already; name another with --new-column"
            )
    table.check_room(kind, len(names))
    if kind == "xlsx" != table.format:
        from fairseq_styletx.formats.tables.sheet_xml import MOST_CHARACTERS, MOST_ROWS

        for number, row in enumerate(table, 2):
            if number > MOST_ROWS or max(map(len, table.cells(row))) > MOST_CHARACTERS:
                raise InputError(
                    f"{table.where(row.line)}: past a sheet's {MOST_ROWS:,} rows or a cell's "
                    f"{MOST_CHARACTERS:,} characters; give --out another format"
                )


def write_table(
    table: Table, kind: str | None, stream: BinaryIO, names: NewColumns, added: Added
) -> None:
    if kind == table.format and table.can_be_copied:
        table.copy(stream, names, added)
    else:
        _write_anew(table, kind, stream, names, zip(table, added, strict=True))


def write_repeated(
    table: Table, kind: str | None, stream: BinaryIO, names: NewColumns, added: Repeated
) -> None:
    """Each row as often as it has new cells. A workbook's cells are written as text."""
    if kind == table.format == "parquet":
        cast("Parquet", table).copy_repeated(stream, names, added)
    else:
        groups = zip(table, added, strict=True)
        _write_anew(table, kind, stream, names, ((r, new) for r, own in groups for new in own))


def _write_anew(
    table: Table, kind: str | None, stream: BinaryIO, names: NewColumns, extended: Extended
) -> None:
    if isinstance(table, JsonRecords) and kind in ("json", "jsonl"):
        _write_json(stream, table.one_line_objects(names, extended), is_array=kind == "json")
        return
    if kind in ("csv", "tsv"):
        extended = ((row, list(map(inert, cells))) for row, cells in extended)
    columns: dict[str, type] = {}
    for place, name in enumerate(table.header, 1):
        # Most formats need every name to be distinct.
        choices = chain([name], (f"{name}_{number}" for number in count(place)))
        columns[next(c for c in choices if c not in columns and c not in names)] = str
    columns.update(names)
    rows = ([*table.cells(row), *new] for row, new in extended)
    if kind == "xlsx":
        from fairseq_styletx.formats.tables.sheet_xml import write_workbook

        write_workbook(stream, columns, rows)
    elif kind == "parquet":
        from fairseq_styletx.formats.tables.parquet import write_parquet

        write_parquet(stream, columns, rows)
    elif kind in ("json", "jsonl"):
        objects = (dump(dict(zip(columns, row, strict=True))) for row in rows)
        _write_json(stream, objects, is_array=kind == "json")
    else:
        stream.write(codecs.BOM_UTF8 * table.needs_mark)
        encoder = SimpleNamespace(write=lambda text: stream.write(text.encode()))
        writer = csv.writer(encoder, delimiter="\t" if kind == "tsv" else ",")
        everything: Iterable[Any] = chain([[*table.header, *names]], rows)
        # A delimited file's own cells were formulas already, if they are now.
        own = 0 if isinstance(table, Delimited) else len(table.header)
        writer.writerows([*map(_as_no_formula, row[:own]), *row[own:]] for row in everything)


def _as_no_formula(cell: Cell) -> Cell:
    return cell if _NUMBER.fullmatch(str(cell)) else inert(cell)


def _write_json(stream: BinaryIO, objects: Iterable[str], is_array: bool) -> None:
    stream.write(b"[" * is_array)
    for place, text in enumerate(objects):
        stream.write((f"{',' * bool(place)}\n{text}" if is_array else f"{text}\n").encode())
    stream.write(b"\n]\n" * is_array)
