"""What a table of any format offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import MAX_LINE_LENGTH

Cell = str | float | None
# Each name, with str or float for what its cells hold.
NewColumns = Mapping[str, type]
# The new cells of each row in turn.
Added = Iterator[Sequence[Cell]]
# For each row in turn, the new cells of each of its copies.
Repeated = Iterator[Sequence[Sequence[Cell]]]
# A whole cell, as pandas, R, databases and spreadsheets write a missing value or an error.
MISSING = {
    *("NaN", "nan", "<NA>", "NA", "N/A", "n/a", "None", "NULL", "null", "\\N"),
    *("#N/A", "#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"),
}


class Row(NamedTuple):
    """`values` has the wanted columns' text, and `record` the whole row in its format's way."""

    line: int
    values: list[str]
    record: Any


# Rows, each with its new cells. One may come several times.
Extended = Iterable[tuple[Row, Sequence[Cell]]]


class Table(ABC):
    """It is read anew each time that it is iterated, and several readings may go on at once."""

    path: Path
    format: str | None
    # What `Row.line` counts.
    unit = "line"
    # Whether a CSV made from it starts with the byte order mark, by which Excel knows UTF-8.
    needs_mark = False
    can_be_copied = True

    def __iter__(self) -> Iterator[Row]:
        for row in self._rows():
            if any(len(value) > MAX_LINE_LENGTH for value in row.values):
                raise InputError(
                    f"{self.where(row.line)}: a text of over {MAX_LINE_LENGTH:,} characters; "
                    "break it into several"
                )
            yield row

    def where(self, line: int) -> str:
        return f"{self.path}, {self.unit} {line}"

    def check_room(self, kind: str | None, count: int) -> None:  # noqa: B027
        """Refuse now if it cannot be written in that format, with so many more columns."""

    @abstractmethod
    def _rows(self) -> Iterator[Row]: ...

    @property
    @abstractmethod
    def header(self) -> list[str]:
        """The names of all columns."""

    @abstractmethod
    def cells(self, row: Row) -> list[str]:
        """The text of a row under each name of the header."""

    @abstractmethod
    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        """Write the table as it is, with more columns."""


def without_missing(cell: str) -> str:
    return "" if cell.strip() in MISSING else cell


def as_text(value: object) -> str:
    """A missing value is blank, also where pandas has made it NaN."""
    return "" if value is None or value != value else str(value)
