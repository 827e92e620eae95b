"""Parsing a delimited file, and telling which delimiter and which use of quotes it has."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import MAX_RECORD, whole_lines
from fairseq_styletx.formats.tables.columns import (
    HEADER_WITHIN_ROWS,
    Columns,
    count_found,
    extent,
    find_header,
)

DELIMITERS = ",\t;|"
# No text has it.
NO_SEPARATOR = "\uffff"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "none": NO_SEPARATOR}
# A wrong delimiter can open a quote that never ends, so a trial reads only this far.
TRIAL_LINES = 1000


class Record(NamedTuple):
    """`lines` are the record as it was written, with their endings."""

    line: int
    cells: list[str]
    lines: list[str]


@dataclass(frozen=True)
class Dialect:
    """Spreadsheets quote a TSV file's cells, while many programs leave quotes as they are."""

    delimiter: str
    has_quotes: bool = True
    # Whether a space follows each delimiter, as in a typed table.
    is_spaced: bool = False

    def parse(self, lines: Iterator[str], strict: bool) -> Iterator[Record]:
        taken: list[str] = []

        def take() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line.removeprefix("\ufeff") if len(taken) == 1 else line

        # Its own limit would refuse a long cell in a column that is only copied.
        csv.field_size_limit(MAX_RECORD)
        reader = csv.reader(
            take(),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.has_quotes else csv.QUOTE_NONE,
            skipinitialspace=self.is_spaced,
            strict=strict,
        )
        for cells in reader:
            yield Record(reader.line_num - len(taken) + 1, cells, taken.copy())
            taken.clear()

    def records(self, path: Path, encoding: str) -> Iterator[Record]:
        line = 1
        try:
            for record in self.parse(whole_lines(path, encoding), strict=True):
                yield record
                line += len(record.lines)
        except csv.Error:
            raise InputError(
                f"{path}, line {line}: a quoted cell does not end where it should; close it, and "
                'write a quote inside it as ""'
            ) from None

    def top(self, lines: Sequence[str]) -> list[list[str]]:
        records = self.parse(iter(lines), strict=False)
        return [record.cells for record in islice(records, HEADER_WITHIN_ROWS)]


def trial_lines(path: Path, encoding: str) -> list[str]:
    lines, length = [], 0
    for line in islice(whole_lines(path, encoding), TRIAL_LINES):
        lines.append(line)
        if (length := length + len(line)) > MAX_RECORD:
            break
    return lines


def choose_delimiter(
    lines: Sequence[str], columns: Columns, has_header: bool, usual: str, quotes: str
) -> Dialect:
    """The one that shows the wanted names in the first row, or else gives the most even rows."""

    def promise(dialect: Dialect) -> tuple[int, ...]:
        rows = list(filter(extent, replace(dialect, is_spaced=True).top(lines)))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        evenness = max(widths.values(), default=0)
        if not (has_header and rows):
            # Without names to go by, a CSV of one column may have a semicolon in some of its texts.
            is_usual = dialect.delimiter == usual
            return (evenness == len(rows), is_usual or 2 * evenness > len(rows), evenness)
        if found := count_found(rows[0], columns):
            return True, found, len(rows[0]) > 1
        header = rows[find_header(rows, columns)]
        found = count_found(header, columns)
        return False, evenness * bool(found or len(header) > 1), found

    dialects = [Dialect(d, quotes != "text") for d in dict.fromkeys(usual + DELIMITERS)]
    # A quote that opens a TSV file's first cell must not hide the rest from the trial.
    trials = [*dialects, Dialect("\t", has_quotes=False)]
    return replace(max(trials, key=promise), has_quotes=quotes != "text")


def tsv_has_quotes(path: Path, encoding: str) -> bool:
    """Read as CSV, a cell that merely starts with a quote takes in rows up to the next quote.

    Such a cell holds their tabs, which a cell that a spreadsheet wrote hardly ever does.
    """
    spanning: list[Record] = []
    widths: Counter[int] = Counter()
    try:
        for record in Dialect("\t").records(path, encoding):
            if len(record.lines) > 1:
                tabs = sum(line.count("\t") for line in record.lines)
                if tabs == len(record.cells) - 1 > 0:
                    return True
                spanning.append(record)
            elif record.cells:
                widths[len(record.cells)] += 1
    except InputError:
        return False
    for record in spanning:
        width = max(widths, key=widths.__getitem__, default=len(record.cells))
        if not _is_plain_rows(record, width):
            raise InputError(
                f"{path}, line {record.line}: a cell starts with a quote that closes "
                f"{len(record.lines) - 1} lines later; give --quotes csv if they are one cell, or "
                "--quotes text if they are rows"
            )
    return not spanning


def _is_plain_rows(record: Record, width: int) -> bool:
    return width > 1 and all(line.count("\t") + 1 == width for line in record.lines if line.strip())
