"""Reading the named columns of CSV, TSV and JSON Lines files, and adding one."""

import csv
import json
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TextIO

from fairseq_styletx.errors import InputError
from fairseq_styletx.text.lines import MAX_LINE_LENGTH, file_lines

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TABLE_SUFFIXES = (".csv", ".tsv", *JSON_SUFFIXES)
WORKBOOK_SUFFIXES = (".xlsx", ".xls", ".ods", ".numbers")
DELIMITERS = ",\t;|"
# The header may follow a title and blank lines.
HEADER_WITHIN_LINES = 30
# A spreadsheet takes a cell that starts with one of these for a formula.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")

# For each flag that can name a column, the names to look for.
Columns = Mapping[str, Sequence[str]]


class Row(NamedTuple):
    """`values` has the wanted columns' text, and `record` the whole row."""

    line: int
    values: list[str]
    record: Any


class Table(Protocol):
    def __iter__(self) -> Iterator[Row]: ...

    def write_header(self, stream: TextIO, column: str) -> None:
        """Begin a copy of the table with one more column."""

    def write_row(self, stream: TextIO, row: Row, column: str, text: str) -> None: ...


def open_table(path: Path, columns: Columns, encoding: str) -> Table:
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        raise InputError(f"{path} is a workbook; save its sheet as CSV")
    kind = JsonLines if path.suffix.lower() in JSON_SUFFIXES else Delimited
    return kind(path, columns, encoding)


def _plain(name: str) -> str:
    return name.strip(" \t\xa0\ufeff").casefold()


def _matches(header: Sequence[str], names: Sequence[str]) -> list[int]:
    """The places of the first of `names` that the header has."""
    plain = list(map(_plain, header))
    found = ([p for p, cell in enumerate(plain) if cell == _plain(name)] for name in names)
    return next(filter(None, found), [])


def _locate(header: Sequence[str], columns: Columns, where: str) -> list[int]:
    places = []
    for flag, names in columns.items():
        matches = _matches(header, names)
        if not matches:
            found = ", ".join(repr(cell[:30]) for cell in header[:30] if cell) or "none"
            wanted = " or ".join(map(repr, names))
            raise InputError(f"{where} has no column {wanted}; choose one with {flag}: {found}")
        if len(matches) > 1:
            raise InputError(f"{where} has two columns named {header[matches[0]]!r}; rename one")
        places += matches
    return places


def _refuse_existing(header: Sequence[str], column: str, path: Path) -> None:
    if _matches(header, [column]):
        raise InputError(f"{path} has a column {column!r} already; name another with --new-column")


class Delimited:
    """The header is the line, and the delimiter the one, that shows the most wanted columns."""

    def __init__(self, path: Path, columns: Columns, encoding: str) -> None:
        self.path, self.encoding = path, encoding
        self.quoting: Any = csv.QUOTE_MINIMAL
        top = list(islice(file_lines(path, encoding), HEADER_WITHIN_LINES))
        if not "".join(top).strip():
            raise InputError(f"{path} is empty; give a table with a header row")
        readings = [
            (next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), []), n, delimiter)
            for n, line in enumerate(top, 1)
            for delimiter in (sorted(DELIMITERS) if path.suffix.lower() == ".tsv" else DELIMITERS)
        ]

        def promise(reading: tuple[list[str], int, str]) -> tuple[int, bool]:
            found = sum(bool(_matches(reading[0], names)) for names in columns.values())
            return found, sum(map(bool, reading[0])) > 1

        self.header, self.header_line, self.delimiter = max(readings, key=promise)
        self.title = top[: self.header_line - 1]
        self.places = _locate(self.header, columns, str(path))
        if self.delimiter == "\t":
            # Spreadsheets quote a TSV file's cells, while programs leave quotes as they are.
            try:
                deque(self, maxlen=0)
            except InputError:
                self.quoting = csv.QUOTE_NONE

    def __iter__(self) -> Iterator[Row]:
        reader = csv.reader(
            islice(file_lines(self.path, self.encoding), self.header_line, None),
            delimiter=self.delimiter,
            quoting=self.quoting,
            skipinitialspace=self._is_spaced(),
            strict=True,
        )
        line, width = self.header_line + 1, len(self.header)
        try:
            for cells in reader:
                if any(map(str.strip, cells[width:])):
                    raise InputError(
                        f"{self.path}, line {line}: {len(cells)} cells under {width} columns; "
                        f"put double quotes around text that holds {self.delimiter!r}"
                    )
                is_blank = len(cells) < 2 and not "".join(cells).strip()
                cells = cells[:width] + [""] * (width - len(cells))
                is_header = list(map(_plain, cells)) == list(map(_plain, self.header))
                values = ["" if is_header else cells[place] for place in self.places]
                if not is_blank or width == 1:
                    yield Row(line, values, cells)
                line = self.header_line + reader.line_num + 1
        except csv.Error:
            raise InputError(
                f"{self.path}, line {line}: a quoted cell does not end where it should, or has "
                f'over {MAX_LINE_LENGTH:,} characters; close it, and write a quote inside it as ""'
            ) from None

    def _is_spaced(self) -> bool:
        """Whether a space follows each delimiter, as in a typed table."""
        [header] = islice(
            file_lines(self.path, self.encoding), self.header_line - 1, self.header_line
        )
        return f"{self.delimiter} " in header

    def write_header(self, stream: TextIO, column: str) -> None:
        _refuse_existing(self.header, column, self.path)
        stream.writelines(self.title)
        self._write(stream, self.header, column)

    def write_row(self, stream: TextIO, row: Row, column: str, text: str) -> None:
        self._write(stream, row.record, text)

    def _write(self, stream: TextIO, cells: list[str], text: str) -> None:
        quote = None if self.quoting == csv.QUOTE_NONE else '"'
        writer = csv.writer(stream, delimiter=self.delimiter, quoting=self.quoting, quotechar=quote)
        writer.writerow([*cells, f"'{text}" if text.startswith(FORMULA_STARTS) else text])


class JsonLines:
    """The first object must have the wanted keys. A later one that lacks them is blank."""

    def __init__(self, path: Path, columns: Columns, encoding: str) -> None:
        self.path, self.columns, self.encoding = path, columns, encoding
        first = next(self._records(), None)
        if first is None:
            raise InputError(f"{path} is empty; give one JSON object a line")
        _locate(list(first[1]), columns, str(path))

    def _records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        for number, line in enumerate(file_lines(self.path, self.encoding), 1):
            if not line.strip():
                continue
            try:
                record = json.loads(line.removeprefix("\ufeff"))
                json.dumps(record, ensure_ascii=False).encode()
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise InputError(
                    f"{self.path}, line {number}: not a JSON object of Unicode text; "
                    "give one whole object a line"
                )
            yield number, record

    def __iter__(self) -> Iterator[Row]:
        for number, record in self._records():
            keys, values = list(record), []
            for names in self.columns.values():
                value = next((record[keys[place]] for place in _matches(keys, names)), None)
                if isinstance(value, list | dict):
                    raise InputError(
                        f"{self.path}, line {number}: {names[0]!r} holds several values; give one"
                    )
                values.append("" if value is None else str(value))
            yield Row(number, values, record)

    def write_header(self, stream: TextIO, column: str) -> None:
        for _, record in self._records():
            _refuse_existing(list(record), column, self.path)

    def write_row(self, stream: TextIO, row: Row, column: str, text: str) -> None:
        print(json.dumps({**row.record, column: text}, ensure_ascii=False), file=stream)
