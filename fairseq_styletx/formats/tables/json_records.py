"""JSON Lines and JSON arrays. A copy repeats each object as it was written, with the new keys."""

import codecs
import io
import json
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import has_mark, whole_lines
from fairseq_styletx.formats.tables.base import (
    Added,
    Cell,
    Extended,
    NewColumns,
    Row,
    Table,
    as_text,
)
from fairseq_styletx.formats.tables.columns import Columns, count_found, locate, matches
from fairseq_styletx.formats.tables.formats import format_of

# Of an array, which is read whole.
MOST_CHARACTERS = 200_000_000
# Numbers stay as they were spelt, and NaN is a missing value.
DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=lambda name: None)
GAP = re.compile(r"[\s\ufeff,\[\]]*")
SPACE = re.compile(r"[\s\ufeff]*")
SURROGATE = re.compile("[\ud800-\udfff]")
# Readers that split at these would cut a line in two.
SEPARATORS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def dump(value: object) -> str:
    return json.dumps(value, ensure_ascii=False).translate(SEPARATORS)


class Piece(NamedTuple):
    """An object as it was `written`, or if `fields` is None what stands between objects."""

    line: int
    written: str
    fields: dict[str, Any] | None


class JsonRecords(Table):
    """An object that lacks a wanted key is blank, but some object must have it."""

    def __init__(self, path: Path, columns: Columns, encoding: str) -> None:
        self.path, self.columns, self.encoding = path, columns, encoding
        self.format = format_of(path)
        self._has_a_record_a_line = self._starts_with_a_whole_object()
        objects = (fields for _, _, fields in self._pieces() if fields is not None)
        if not any(count_found(list(fields), columns) == len(columns) for fields in objects):
            if not self.header:
                raise InputError(f"{path} is empty; give an array of objects, or one a line")
            locate(self.header, columns, str(path))

    def _starts_with_a_whole_object(self) -> bool:
        first = next(filter(str.strip, whole_lines(self.path, self.encoding)), "").strip()
        return first.startswith("{") and first.endswith("}")

    def _pieces(self) -> Iterator[Piece]:
        """JSON Lines are read one by one, as such a file may be larger than memory."""
        lines = whole_lines(self.path, self.encoding)
        for number, text in enumerate(
            lines if self._has_a_record_a_line else [self._whole(lines)], 1
        ):
            yield from self._parse(text, number)

    def _whole(self, lines: Iterator[str]) -> str:
        text = io.StringIO(newline="")
        for line in lines:
            if text.write(line) and text.tell() > MOST_CHARACTERS:
                raise InputError(
                    f"{self.path} has over {MOST_CHARACTERS:,} characters; save it as JSON Lines"
                )
        return text.getvalue()

    def _parse(self, text: str, first_line: int) -> Iterator[Piece]:
        line, place = first_line, 0
        try:
            start = _skip(SPACE, text, 0)
            gap = GAP if text.startswith("[", start) else SPACE
            # The parser finds a file that is cut short, and rows that are not objects.
            if gap is GAP and not all(isinstance(row, dict) for row in DECODER.decode(text)):
                raise TypeError
            while place < len(text):
                end, fields = _skip(gap, text, place), None
                if end == place:
                    fields, end = DECODER.raw_decode(text, place)
                    if not isinstance(fields, dict):
                        raise TypeError
                yield Piece(line, text[place:end], fields)
                line, place = line + text.count("\n", place, end), end
        except json.JSONDecodeError as error:
            line = first_line + text.rstrip().count("\n", 0, error.pos)
            raise InputError(f"{self.where(line)}: not JSON ({error.msg}); mend it") from None
        except (TypeError, RecursionError):
            raise InputError(
                f'{self.where(line)}: not a JSON object such as {{"text": "..."}}; give an array '
                "of them, or one a line"
            ) from None

    def _rows(self) -> Iterator[Row]:
        for piece in self._pieces():
            if piece.fields is not None:
                values = [self._value(piece.line, piece.fields, n) for n in self.columns.values()]
                yield Row(piece.line, values, piece)

    def _value(self, line: int, fields: dict[str, Any], names: Sequence[str]) -> str:
        keys = list(fields)
        found = [names[0]] if names[0] in fields else [keys[p] for p in matches(keys, names)]
        value = fields[found[0]] if found else None
        if isinstance(value, list | dict):
            raise InputError(
                f"{self.where(line)}: {found[0]!r} holds several values; give one object for each"
            )
        if SURROGATE.search(text := as_text(value)):
            raise InputError(
                f"{self.where(line)}: {found[0]!r} holds half of a character, such as \\ud83d; "
                "remove it"
            )
        return text

    @cached_property
    def header(self) -> list[str]:
        return list({key: None for piece in self._pieces() for key in piece.fields or ()})

    def cells(self, row: Row) -> list[str]:
        _, written, fields = row.record
        nested = [key for key, value in fields.items() if isinstance(value, list | dict | bool)]
        if nested:
            typed = json.loads(written)
            fields = fields | {key: dump(typed[key]) for key in nested}
        texts = (as_text(fields.get(key)) for key in self.header)
        return [text.encode(errors="backslashreplace").decode() for text in texts]

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        stream.write(codecs.BOM_UTF8 * has_mark(self.path))
        written = "\n"
        for piece in self._pieces():
            is_object = piece.fields is not None
            written = _extended(piece, names, next(added)) if is_object else piece.written
            stream.write(written.encode())
        stream.write(b"" if written.endswith(("\n", "\r")) else b"\n")

    def one_line_objects(self, names: NewColumns, rows: Extended) -> Iterator[str]:
        """JSON has no line break inside a string, so joining an object's lines changes no value."""
        for row, cells in rows:
            lines = re.split(r"[\r\n]+", _extended(row.record, names, cells))
            yield " ".join(line.strip(" \t") for line in lines)


def _extended(piece: Piece, names: NewColumns, cells: Sequence[Cell]) -> str:
    written = piece.written
    body = written[:-1].rstrip()
    indent = written[1 : _skip(SPACE, written, 1)] or " "
    new = [f"{dump(name)}: {dump(cell)}" for name, cell in zip(names, cells, strict=True)]
    return body + f",{indent}".join([""] * bool(piece.fields) + new) + written[len(body) :]


def _skip(pattern: re.Pattern[str], text: str, place: int) -> int:
    match = pattern.match(text, place)
    return match.end() if match else place
