"""The playground's tables, read and copied as `styletx transfer` does. None is kept."""

import base64
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi import APIRouter, Response

from fairseq_styletx.corpus.tables import Table, open_table
from fairseq_styletx.corpus.tables.base import without_missing
from fairseq_styletx.corpus.tables.columns import matches
from fairseq_styletx.errors import InputError
from fairseq_styletx.server.schemas import Name, Refusal, Strict, Text
from fairseq_styletx.text.lines import DEFAULT_ENCODING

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
        columns = {} if upload.column is None else {"column": [upload.column]}
        try:
            yield open_table(path, columns, DEFAULT_ENCODING)
        except InputError as error:
            raise Refusal(422, str(error).replace(str(path), upload.name)) from None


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
