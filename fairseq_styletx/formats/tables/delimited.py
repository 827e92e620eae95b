"""CSV and TSV. A copy repeats each record as it was written, with the new cells after it."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import has_mark, without_ending
from fairseq_styletx.formats.tables import columns as finding
from fairseq_styletx.formats.tables.base import Added, Cell, NewColumns, Row, Table, as_text
from fairseq_styletx.formats.tables.dialects import (
    NO_SEPARATOR,
    Dialect,
    Record,
    choose_delimiter,
    trial_lines,
    tsv_has_quotes,
)
from fairseq_styletx.formats.tables.formats import format_of

# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(cell: Cell) -> str:
    text = as_text(cell)
    return f"'{text}" if isinstance(cell, str) and text.startswith(FORMULA_STARTS) else text


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class Delimited(Table):
    """`quotes` is csv where they enclose cells, text where they are part of them, or auto."""

    def __init__(
        self,
        path: Path,
        columns: finding.Columns,
        encoding: str,
        has_header: bool,
        quotes: str,
        separator: str | None = None,
    ) -> None:
        self.path, self.encoding, self.format = path, encoding, format_of(path)
        self.needs_mark = has_mark(path) or not encoding.startswith("utf-8")
        lines = trial_lines(path, encoding)
        if not "".join(lines).strip():
            raise InputError(f"{path} is empty; give a table with a header row")
        usual = "\t" if self.format == "tsv" else ","
        self.dialect = choose_delimiter(lines, columns, has_header, usual, quotes)
        if separator:
            self.dialect = replace(self.dialect, delimiter=separator)
        if self.dialect.delimiter == "\t":
            self.format = self.format or "tsv"
            if quotes == "auto":
                self.dialect = Dialect("\t", tsv_has_quotes(path, encoding))
        self.format = self.format or "csv"
        # Its copy would have no mark to part the new cells by.
        self.can_be_copied = separator != NO_SEPARATOR
        top, trimmed = self.dialect.top(lines), replace(self.dialect, is_spaced=True).top(lines)
        if has_header:
            self._header_place = place = finding.find_header(trimmed, columns)
            self._header = trimmed[place]
            self._places = finding.locate(self._header, columns, str(path))
            names = [cell for row in top[place : place + 1] for cell in row[1:] if cell]
            if names and all(name.startswith(" ") for name in names):
                self.dialect = replace(self.dialect, is_spaced=True)
        else:
            self._header_place = -1
            self._header = finding.numbers(len(next(filter(finding.extent, top), top[0])))
            self._places = finding.locate_by_number(len(self._header), columns, str(path))

    @property
    def header(self) -> list[str]:
        return self._header

    def _records(self) -> Iterator[tuple[Record, str]]:
        """Each record, and whether it is a header, a row, or other: a title or a blank line."""
        for place, record in enumerate(self.dialect.records(self.path, self.encoding)):
            is_blank = len(record.cells) < 2 and not "".join(record.cells).strip()
            if place < self._header_place or (is_blank and len(self._header) > 1):
                yield record, "other"
            elif place == self._header_place or (
                self._header_place >= 0 and finding.repeats(record.cells, self._header)
            ):
                yield record, "header"
            else:
                yield record, "row"

    def _rows(self) -> Iterator[Row]:
        width = len(self._header)
        for (line, cells, _), role in self._records():
            if role != "row":
                continue
            if any(map(str.strip, cells[width:])):
                raise InputError(
                    f"{self.where(line)}: {len(cells)} cells under {width} columns; "
                    f"put double quotes around text that holds {self.dialect.delimiter!r}"
                    + ", or give --separator none"
                    * (width == 1)
                )
            cells = cells[:width] + [""] * (width - len(cells))
            yield Row(line, [cells[place] for place in self._places], cells)

    def cells(self, row: Row) -> list[str]:
        return row.record

    @cached_property
    def _widest(self) -> int:
        """Rows may end in spare delimiters, and the new columns must lie beyond them all."""
        return max(len(record.cells) for record, role in self._records() if role != "other")

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        stream.write(codecs.BOM_UTF8 * self.needs_mark)
        delimiter, ending = self.dialect.delimiter, "\n"
        for (_, cells, lines), role in self._records():
            written = "".join(lines)
            if role != "other":
                body = without_ending(written)
                ending = written[len(body) :] or ending
                place = self._places[0]
                is_quoted = place < len(cells) and _quoted(cells[place]) in body
                new = names if role == "header" else next(added)
                padding = delimiter * (self._widest - max(len(cells), 1))
                written = body + padding + "".join(self._field(c, is_quoted) for c in new) + ending
            stream.write(written.encode())

    def _field(self, cell: Cell, like_quoted: bool) -> str:
        """A delimiter and a cell, which is quoted if the one that it was made from is."""
        text, delimiter = inert(cell), self.dialect.delimiter
        marks = {delimiter, "\r", "\n"}
        if not self.dialect.has_quotes:
            text = "".join(" " if character in marks else character for character in text)
        elif (
            (like_quoted and isinstance(cell, str))
            or marks & set(text)
            or '"' in (text[:1] if delimiter == "\t" else text)
        ):
            text = _quoted(text)
        return delimiter + " " * self.dialect.is_spaced + text
