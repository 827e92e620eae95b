"""The tables of `pairs/`: a header, tabs, and no quoting."""

import csv
from collections.abc import Sequence
from pathlib import Path

from fairseq_styletx.formats.lines import write_lines

Row = dict[str, str]


def read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))


def write_table(path: Path, rows: Sequence[Row]) -> None:
    lines = [list(rows[0]), *([row[name] for name in rows[0]] for row in rows)]
    write_lines(path, ["\t".join(cells) for cells in lines])
