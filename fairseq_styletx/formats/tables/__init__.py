"""Reading the chosen columns of a table, and copying it with more. One module a format."""

from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.base import Row, Table
from fairseq_styletx.formats.tables.columns import Columns
from fairseq_styletx.formats.tables.delimited import Delimited
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.formats.tables.json_records import JsonRecords

__all__ = ["Columns", "Row", "Table", "open_table"]


def open_table(
    path: Path,
    columns: Columns,
    encoding: str,
    *,
    has_header: bool = True,
    sheet: str | None = None,
    quotes: str = "auto",
    separator: str | None = None,
) -> Table:
    """A file of no known suffix is read as CSV."""
    kind = format_of(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file; a table is read from one, given by its name")
    if sheet and kind != "xlsx":
        raise InputError(f"{path} is not a workbook; leave out --sheet")
    if not has_header and kind in ("json", "jsonl", "parquet"):
        raise InputError(f"{path} has names for its columns; leave out --no-header")
    if separator and kind not in (None, "csv", "tsv"):
        raise InputError(f"{path} has no mark between its cells; leave out --separator")
    if kind == "xlsx":
        from fairseq_styletx.formats.tables.workbook import Workbook

        return Workbook(path, columns, has_header, sheet)
    if kind == "parquet":
        from fairseq_styletx.formats.tables.parquet import Parquet

        return Parquet(path, columns)
    if kind in ("json", "jsonl"):
        return JsonRecords(path, columns, encoding)
    return Delimited(path, columns, encoding, has_header, quotes, separator)
