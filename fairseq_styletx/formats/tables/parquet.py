"""Parquet. A copy keeps every column's type."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.base import (
    Added,
    Cell,
    NewColumns,
    Repeated,
    Row,
    Table,
    as_text,
)
from fairseq_styletx.formats.tables.columns import Columns, locate

ROWS_PER_BATCH = 10_000
SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"
TYPES = {str: pa.string(), float: pa.float64()}


def _texts(column: pa.Array) -> list[str]:
    """Arrow spells more types than Python can hold, such as times in nanoseconds."""
    if not pa.types.is_floating(column.type):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            column = column.cast(pa.large_string())
    return list(map(as_text, column.to_pylist()))


class Parquet(Table):
    format, unit = "parquet", "row"

    def __init__(self, path: Path, columns: Columns) -> None:
        self.path, self._unit = path, "ns"
        with self._open() as file:
            old = [column.path for column in file.schema if column.physical_type == "INT96"]
            others = any(column.logical_type.type == "TIMESTAMP" for column in file.schema)
        # Arrow writes all times in that type, or none.
        self._writes_int96 = bool(old) and not others
        self._unit = "us" if old and not self._fit_nanoseconds(old) else "ns"
        with self._open() as file:
            self._schema = file.schema_arrow
        self._places = locate(self.header, columns, str(path))
        for field in map(self._schema.field, self._places):
            if pa.types.is_nested(field.type):
                raise InputError(f"{path}: {field.name!r} holds several values; choose another")

    @contextmanager
    def _open(self, unit: str = "") -> Iterator[pq.ParquetFile]:
        with self.path.open("rb") as stream:
            try:
                yield pq.ParquetFile(stream, coerce_int96_timestamp_unit=unit or self._unit)
            except (pa.ArrowException, OSError):
                raise InputError(f"{self.path} is damaged or not Parquet; save it again") from None

    def _fit_nanoseconds(self, columns: list[str]) -> bool:
        """Spark's old type of time holds years that Arrow's nanoseconds silently wrap around."""
        with self._open("us") as file:
            for batch in file.iter_batches(ROWS_PER_BATCH, columns=columns):
                for column in batch.columns:
                    if not pa.types.is_timestamp(column.type):
                        return False
                    if (pc.max(pc.abs(column.cast(pa.int64()))).as_py() or 0) >= 2**63 // 1000:
                        return False
        return True

    def _batches(self) -> Iterator[pa.RecordBatch]:
        with self._open() as file:
            yield from file.iter_batches(ROWS_PER_BATCH)

    @property
    def header(self) -> list[str]:
        return self._schema.names

    def _rows(self) -> Iterator[Row]:
        done = 0
        for batch in self._batches():
            wanted = zip(*(_texts(batch.column(place)) for place in self._places), strict=True)
            for place, values in enumerate(wanted):
                yield Row(done + place + 1, list(values), (batch, place))
            done += len(batch)

    def cells(self, row: Row) -> list[str]:
        batch, place = row.record
        return [_texts(column.slice(place, 1))[0] for column in batch.columns]

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        self.copy_repeated(stream, names, ([cells] for cells in added))

    def copy_repeated(self, stream: BinaryIO, names: NewColumns, added: Repeated) -> None:
        fields = _fields(names)
        schema = pa.schema([*self._schema, *fields], _with_fields(self._schema.metadata, names))
        with pq.ParquetWriter(
            stream, schema, use_deprecated_int96_timestamps=self._writes_int96
        ) as writer:
            for batch in self._batches():
                groups = list(islice(added, len(batch)))
                places = [place for place, group in enumerate(groups) for _ in group]
                if places != list(range(len(batch))):
                    batch = batch.take(pa.array(places, pa.int64()))
                new = _arrays([cells for group in groups for cells in group], fields)
                writer.write_batch(pa.record_batch([*batch.columns, *new], schema=schema))


def _with_fields(metadata: dict[bytes, bytes] | None, names: NewColumns) -> dict[bytes, bytes]:
    """Spark goes by its own list of the columns, where a file has one."""
    metadata = dict(metadata or {})
    if written := metadata.pop(SPARK_SCHEMA, None):
        with suppress(ValueError, KeyError, TypeError):
            schema = json.loads(written)
            schema["fields"] += [
                {"name": name, "type": str(TYPES[kind]), "nullable": True, "metadata": {}}
                for name, kind in names.items()
            ]
            metadata[SPARK_SCHEMA] = json.dumps(schema).encode()
    return metadata


def _fields(names: NewColumns) -> list[pa.Field]:
    return [pa.field(name, TYPES[kind]) for name, kind in names.items()]


def _arrays(rows: list[Sequence[Cell]], fields: list[pa.Field]) -> list[pa.Array]:
    return [pa.array([row[p] for row in rows], field.type) for p, field in enumerate(fields)]


def write_parquet(stream: BinaryIO, names: NewColumns, rows: Added) -> None:
    fields = _fields(names)
    with pq.ParquetWriter(stream, schema := pa.schema(fields)) as writer:
        while batch := list(islice(rows, ROWS_PER_BATCH)):
            writer.write_batch(pa.record_batch(_arrays(batch, fields), schema=schema))
