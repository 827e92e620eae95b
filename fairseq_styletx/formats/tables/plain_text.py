"""Lines of text as a table of one column."""

import codecs
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from fairseq_styletx.formats.lines import without_ending
from fairseq_styletx.formats.tables.base import Added, NewColumns, Row, Table


class PlainText(Table):
    """Its copy has the rewrites in place of the lines, with the same endings."""

    format = None

    def __init__(self, path: Path, lines: Callable[[], Iterable[str]], has_mark: bool) -> None:
        self.path, self._lines, self.needs_mark = path, lines, has_mark

    @property
    def header(self) -> list[str]:
        return ["text"]

    def _rows(self) -> Iterator[Row]:
        for number, line in enumerate(self._lines(), 1):
            yield Row(number, [without_ending(line)], line)

    def cells(self, row: Row) -> list[str]:
        return row.values

    def copy(self, stream: BinaryIO, names: NewColumns, added: Added) -> None:
        stream.write(codecs.BOM_UTF8 * self.needs_mark)
        ending = "\n"
        for (_, [text], line), [rewrite] in zip(self, added, strict=True):
            ending = line[len(text) :] or ending
            stream.write(f"{rewrite}{ending}".encode())
