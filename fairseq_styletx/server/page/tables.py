"""The playground's tables, read and copied as `styletx transfer` does."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count, islice
from typing import Any, Literal

from fastapi import APIRouter, Response

from fairseq_styletx.formats.corpus.source import TEXT_COLUMNS
from fairseq_styletx.formats.tables import Columns, Table, open_table
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.formats.tables.columns import MissingColumnError, is_data, matches
from fairseq_styletx.formats.tables.dialects import SEPARATORS
from fairseq_styletx.formats.tables.writing import check_fit, write_table
from fairseq_styletx.server.page.uploads import Upload, saved
from fairseq_styletx.server.schemas import Name, Refusal, Strict, Text
from fairseq_styletx.text.characters import encodable

router = APIRouter(prefix="/page/table", include_in_schema=False)
# So many are looked at to find the column of texts.
SAMPLE_ROWS = 50


class TableUpload(Upload):
    """What is None is guessed."""

    column: Text | None = None
    has_header: bool | None = None
    sheet: Name | None = None
    separator: Literal["comma", "semicolon", "tab", "|", "none"] | None = None
    quotes: Literal["auto", "csv", "text"] = "auto"


class NewCells(Strict):
    text: str
    status: Name
    confidence: float | None


class Rewritten(TableUpload):
    rows: list[NewCells]


def _likeliest(table: Table) -> str:
    """The column that is named for texts, or else the one with the most words."""
    if found := matches(table.header, TEXT_COLUMNS):
        return table.header[found[0]]
    rows = [table.cells(row) for row in islice(table, SAMPLE_ROWS)]
    words = {
        name: sum(len(row[place].split()) + any(map(str.isalpha, row[place])) for row in rows)
        for place, name in enumerate(table.header)
        if name.strip()
    }
    return max(words, key=words.__getitem__, default="")


@contextmanager
def _opened(upload: TableUpload) -> Iterator[tuple[Table, str, bool]]:
    """With the column's name, and whether the table has a header."""
    with saved(upload) as (path, encoding):
        separator = upload.separator and SEPARATORS.get(upload.separator, upload.separator)
        options: dict[str, Any] = {
            "sheet": upload.sheet,
            "quotes": upload.quotes,
            "separator": separator,
        }

        def table(columns: Columns, has_header: bool) -> Table:
            return open_table(path, columns, encoding, has_header=has_header, **options)

        has_header, column = upload.has_header, upload.column
        if has_header is None:
            first = table({}, True)
            has_header = first.format in ("json", "jsonl", "parquet") or not is_data(first.header)
        if column is None:
            try:
                found = table({"--text-column": TEXT_COLUMNS} if has_header else {}, has_header)
            except MissingColumnError:
                found = table({}, has_header)
            column = _likeliest(found)
        yield table({"--text-column": [column]}, has_header), column, has_header


@router.post("/read")
def read(upload: TableUpload) -> dict[str, Any]:
    with _opened(upload) as (table, column, has_header):
        check_fit(table, table.format, _new_columns(table))
        texts = [without_missing(row.values[0]) for row in table]
        names = [name for name in table.header if name.strip()]
        return {"columns": names, "column": column, "has_header": has_header, "texts": texts}


def _new_columns(table: Table) -> dict[str, type]:
    kinds: dict[str, type] = {"rewrite": str, "status": str, "confidence": float}
    choices = ({f"{k}_{n}" if n > 1 else k: v for k, v in kinds.items()} for n in count(1))
    return next(names for names in choices if not matches(table.header, list(names)))


@router.post("/write")
def write(upload: Rewritten) -> Response:
    with _opened(upload) as (table, _, _):
        if sum(1 for _ in table) != len(upload.rows):
            raise Refusal(422, "give one for each of the table's rows", "rows")
        cells = (
            [encodable(row.text), encodable(row.status), row.confidence] for row in upload.rows
        )
        write_table(table, table.format, copy := io.BytesIO(), _new_columns(table), cells)
    return Response(copy.getvalue(), media_type="application/octet-stream")
