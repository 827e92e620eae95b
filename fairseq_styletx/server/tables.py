"""The playground's tables, read and copied as `styletx transfer` does. None is kept."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, file_lines
from fairseq_styletx.formats.tables import Table, open_table
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.formats.tables.columns import extent, matches
from fairseq_styletx.server.schemas import Name, Refusal, Strict, Text

router = APIRouter(prefix="/table", include_in_schema=False)


class Upload(Strict):
    """`content` is in base64."""

    name: Name
    content: str
    column: Name | None = None


class NewCells(Strict):
    text: Text
    status: Name
    confidence: float | None


class Rewritten(Upload):
    rows: list[NewCells]


def _with_column(path: Path, name: str) -> Table:
    return open_table(path, {"column": [name]}, DEFAULT_ENCODING)


def _guessed(path: Path) -> Table:
    """With no name to look for, a lone column's header looks like a title above a text with a `;`.

    The rows below tell the two apart: a real table's have several cells.
    """
    first = next(filter(str.strip, file_lines(path, DEFAULT_ENCODING)), "").strip().strip('"')
    with suppress(InputError):
        table = open_table(path, {}, DEFAULT_ENCODING)
        widths = [extent(table.cells(row)) for row in table]
        is_at_the_top = all(name.replace('"', '""') in first for name in table.header)
        if is_at_the_top or 2 * sum(width > 1 for width in widths) > sum(map(bool, widths)):
            return table
    with suppress(InputError):
        return _with_column(path, first)
    return open_table(path, {}, DEFAULT_ENCODING)


@contextmanager
def _opened(upload: Upload) -> Iterator[Table]:
    suffix = Path(upload.name).suffix.lower()
    if suffix not in (".csv", ".tsv"):
        raise Refusal(422, "give a .csv or a .tsv; styletx transfer takes other tables", "name")
    try:
        content = base64.b64decode(upload.content, validate=True)
    except ValueError:
        raise Refusal(422, "this is not base64", "content") from None
    with TemporaryDirectory() as folder:
        path = Path(folder, f"table{suffix}")
        path.write_bytes(content)
        try:
            yield _guessed(path) if upload.column is None else _with_column(path, upload.column)
        except InputError as error:
            message = str(error).replace(str(path), upload.name)
            advice = " (a flag of styletx transfer)" if " --" in message else ""
            raise Refusal(422, message + advice) from None


@router.post("/read")
def read(upload: Upload) -> dict[str, list[str]]:
    with _opened(upload) as table:
        texts = [without_missing(row.values[0]) for row in table if upload.column is not None]
        return {"columns": table.header, "texts": texts}


@router.post("/write")
def write(upload: Rewritten) -> Response:
    with _opened(upload) as table:
        if upload.column is None or sum(1 for _ in table) != len(upload.rows):
            raise Refusal(422, "give a column, and one for each of the table's rows", "rows")
        kinds = {"rewrite": str, "status": str, "confidence": float}
        choices = ({f"{k}_{n}" if n > 1 else k: v for k, v in kinds.items()} for n in count(1))
        names = next(names for names in choices if not matches(table.header, list(names)))
        copy = io.BytesIO()
        table.copy(copy, names, ([row.text, row.status, row.confidence] for row in upload.rows))
    return Response(copy.getvalue(), media_type="text/csv")
