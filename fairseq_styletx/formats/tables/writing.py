"""Writing a table with more columns: as a copy in its own format, or as text cells in another."""

import codecs
import csv
from collections.abc import Iterable
from itertools import chain, count
from types import SimpleNamespace
from typing import BinaryIO

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.base import Added, NewColumns, Table
from fairseq_styletx.formats.tables.columns import matches
from fairseq_styletx.formats.tables.delimited import inert
from fairseq_styletx.formats.tables.json_records import JsonRecords, dump


def check_fit(table: Table, kind: str | None, names: NewColumns) -> None:
    """Refuse now what `write_table` could not write."""
    for name in names if kind else ():
        if matches(table.header, [name]):
            raise InputError(
                f"{table.path} has a column {name!r} already; name another with --new-column"
            )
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
    if kind == table.format:
        table.copy(stream, names, added)
        return
    if isinstance(table, JsonRecords) and kind in ("json", "jsonl"):
        _write_json(stream, table.one_line_objects(names, added), is_array=kind == "json")
        return
    if kind in ("csv", "tsv"):
        added = (list(map(inert, cells)) for cells in added)
    columns: dict[str, type] = {}
    for place, name in enumerate(table.header, 1):
        # Most formats need every name to be distinct.
        choices = chain([name], (f"{name}_{number}" for number in count(place)))
        columns[next(c for c in choices if c not in columns and c not in names)] = str
    columns.update(names)
    rows = ([*table.cells(row), *new] for row, new in zip(table, added, strict=True))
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
        writer.writerows(chain([[*table.header, *names]], rows))


def _write_json(stream: BinaryIO, objects: Iterable[str], is_array: bool) -> None:
    stream.write(b"[" * is_array)
    for place, text in enumerate(objects):
        stream.write((f"{',' * bool(place)}\n{text}" if is_array else f"{text}\n").encode())
    stream.write(b"\n]\n" * is_array)
