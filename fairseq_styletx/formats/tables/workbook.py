"""Reading a sheet of an Excel workbook."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

import openpyxl
from openpyxl.utils.escape import unescape

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables import columns as finding
from fairseq_styletx.formats.tables.base import Added, NewColumns, Row, Table, as_text
from fairseq_styletx.formats.tables.sheet_xml import add_columns

logger = logging.getLogger(__name__)


def _text(cell: Any) -> str:
    """A formula gives the value that was saved with it, and an error such as #N/A is blank."""
    text = "" if cell.data_type == "e" else unescape(as_text(cell.value))
    # Escapes spell an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class Workbook(Table):
    """The sheet is the one that is named, or else the first visible one with the wanted columns."""

    format, unit, needs_mark = "xlsx", "row", True

    def __init__(
        self, path: Path, columns: finding.Columns, has_header: bool, sheet: str | None
    ) -> None:
        self.path = path
        with self._open() as book:
            tops = {s: list(islice(_grid(s), finding.HEADER_WITHIN_ROWS)) for s in book.worksheets}
        usable = [s for s, top in tops.items() if any(map(finding.extent, top))]
        chosen = [s for s in usable if s.sheet_state == "visible"]
        if sheet:
            chosen = [s for s in usable if finding.plain(s.title) == finding.plain(sheet)]
        if not chosen:
            titles = ", ".join(repr(s.title) for s in usable)
            raise InputError(
                f"{path}: choose a sheet with --sheet: {titles}" if usable else f"{path} is empty"
            )
        places = {s: finding.find_header(tops[s], columns) for s in chosen}
        found = {s: finding.count_found(tops[s][places[s]], columns) * has_header for s in chosen}
        best, *others = (s for s in chosen if found[s] == max(found.values()))
        # openpyxl has no public name for the sheet's file in the archive.
        self._title, self._part = best.title, best._worksheet_path
        self._header_row = (places[best] + 1) * has_header
        with self._open() as book:
            self._grid = list(_grid(book[self._title]))
        width, where = max(map(finding.extent, self._grid)), f"{path}, sheet {best.title!r}"
        self._grid = [row[:width] + [""] * (width - len(row)) for row in self._grid]
        if has_header:
            self._header = self._grid[self._header_row - 1]
            self._places = finding.locate(self._header, columns, where)
        else:
            self._header = finding.numbers(width)
            self._places = finding.locate_by_number(width, columns, where)
        if others:
            titles = ", ".join(repr(s.title) for s in others)
            logger.warning(f"only {where} is read, and not {titles}; choose with --sheet")

    @contextmanager
    def _open(self) -> Iterator[openpyxl.Workbook]:
        # It warns of all that it would lose in saving, which is not how a copy is made here.
        with self.path.open("rb") as stream, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                yield openpyxl.load_workbook(stream, read_only=True, data_only=True)
            except Exception:  # Those of zipfile, of an XML parser, and whatever follows from them.
                raise InputError(
                    f"{self.path} is damaged, has a password or is not a workbook; save it again "
                    "as .xlsx"
                ) from None

    @property
    def header(self) -> list[str]:
        return self._header

    def _rows(self) -> Iterator[Row]:
        for number, cells in islice(enumerate(self._grid, 1), self._header_row, None):
            is_header = self._header_row and finding.repeats(cells, self._header)
            if finding.extent(cells) and not is_header:
                yield Row(number, [cells[place] for place in self._places], cells)

    def cells(self, row: Row) -> list[str]:
        return row.record

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        rows = {row.line: cells for row, cells in zip(self, added, strict=True)}
        add_columns(self.path, self._part, {self._header_row: list(names)} | rows, stream)


def _grid(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    return ([_text(cell) for cell in row] for row in sheet.iter_rows())
