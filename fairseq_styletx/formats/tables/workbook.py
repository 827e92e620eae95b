"""A sheet of an Excel workbook. The file is read once, so its copy is of what was rewritten."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from io import BytesIO
from itertools import count, islice, pairwise
from pathlib import Path
from typing import BinaryIO
from zipfile import ZipFile

from openpyxl.utils.cell import get_column_letter

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables import columns as finding
from fairseq_styletx.formats.tables.base import Added, NewColumns, Row, Table
from fairseq_styletx.formats.tables.sheet_values import filled_cells, open_book
from fairseq_styletx.formats.tables.sheet_xml import MOST_COLUMNS, add_columns, shape_of

logger = logging.getLogger(__name__)

# What lies past so many empty columns is a stray, and not the table's edge.
WIDEST_GAP = 50
MOST_UNPACKED_BYTES = 1_000_000_000


def _edge(used: Collection[int]) -> int:
    gaps = (a for a, b in pairwise(sorted(used)) if b - a > WIDEST_GAP)
    return next(gaps, max(used, default=0))


def _columns(rows: Sequence[dict[int, str]]) -> list[int]:
    used = {column for row in rows for column, text in row.items() if text.strip()}
    return sorted(used | set(range(1, _edge(used) + 1)))


def _top(rows: Sequence[dict[int, str]]) -> list[list[str]]:
    width = _edge({column for row in rows for column in row})
    ends = (max((column for column in row if column <= width), default=0) for row in rows)
    return [[row.get(n + 1, "") for n in range(end)] for row, end in zip(rows, ends, strict=True)]


class Workbook(Table):
    """The sheet is the one that is named, or else the first visible one with the wanted columns."""

    format, unit, needs_mark = "xlsx", "row", True

    def __init__(
        self, path: Path, columns: finding.Columns, has_header: bool, sheet: str | None
    ) -> None:
        self.path, self._content = path, path.read_bytes()
        with self._reading() as archive:
            if sum(info.file_size for info in archive.infolist()) > MOST_UNPACKED_BYTES:
                raise InputError(f"{path} unpacks to over 1 GB; save it as .csv, or in parts")
            sheets = open_book(self._content).worksheets
            tops = {
                s: _top(list(islice(filled_cells(s), finding.HEADER_WITHIN_ROWS))) for s in sheets
            }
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
        self._part, where = best._worksheet_path, f"{path}, sheet {best.title!r}"
        self._header_row = (places[best] + 1) * has_header
        with self._reading() as archive:
            self._grid, self._shape = list(filled_cells(best)), shape_of(archive, self._part)
        self._columns = _columns(self._grid)
        if has_header:
            self._header = self._cells(self._grid[self._header_row - 1])
            self._places = finding.locate(self._header, columns, where)
        else:
            self._header = finding.numbers(len(self._columns))
            self._places = finding.locate_by_number(len(self._columns), columns, where)
        self._require_values([self._columns[place] for place in self._places])
        if others:
            titles = ", ".join(repr(s.title) for s in others)
            logger.warning(f"only {where} is read, and not {titles}; choose with --sheet")

    @contextmanager
    def _reading(self) -> Iterator[ZipFile]:
        try:
            with ZipFile(BytesIO(self._content)) as archive:
                yield archive
        except (InputError, MemoryError):
            raise
        except Exception:  # Those of zipfile, of an XML parser, and whatever follows from them.
            raise InputError(
                f"{self.path} is damaged, has a password or is not a workbook; save it again "
                "as .xlsx"
            ) from None

    def _require_values(self, columns: Collection[int]) -> None:
        for row, column in sorted(self._shape.uncomputed):
            if column in columns and row > self._header_row:
                raise InputError(
                    f"{self.path}, cell {get_column_letter(column)}{row}: a formula has no saved "
                    "value; open the file in a spreadsheet program, and save it"
                )

    def _cells(self, row: dict[int, str]) -> list[str]:
        return [row.get(column, "") for column in self._columns]

    @property
    def header(self) -> list[str]:
        return self._header

    def _rows(self) -> Iterator[Row]:
        for number, row in islice(enumerate(self._grid, 1), self._header_row, None):
            cells = self._cells(row) if row else []
            is_header = self._header_row and finding.repeats(cells, self._header)
            if finding.extent(cells) and not is_header:
                yield Row(number, [cells[place] for place in self._places], cells)

    def cells(self, row: Row) -> list[str]:
        return row.record

    def _first_free(self, needed: int) -> int:
        """The first of so many columns, right of the table, that are neither filled nor merged."""
        taken = self._shape.columns | self._shape.merged
        starts = count(_edge(self._shape.columns) + 1)
        first = next(n for n in starts if taken.isdisjoint(range(n, n + needed)))
        if first + needed - 1 > MOST_COLUMNS:
            raise InputError(f"{self.path} has no free column left; give --out another format")
        return first

    def check_room(self, kind: str | None, count: int) -> None:
        if kind == self.format:
            self._first_free(count)
        elif kind:
            self._require_values(self._shape.columns)

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        rows = {row.line: cells for row, cells in zip(self, added, strict=True)}
        new, first = {self._header_row: list(names)} | rows, self._first_free(len(names))
        add_columns(BytesIO(self._content), self._part, new, first, self._header_row, stream)
