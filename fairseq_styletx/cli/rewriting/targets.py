"""Each row's own target style: the one that a column names, or the opposite of its label."""

from argparse import Namespace
from typing import TYPE_CHECKING

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables import Columns, Row, Table
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.pipeline.goals import names_a_file
from fairseq_styletx.text.styles import style_name

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer


def target_columns(args: Namespace) -> Columns:
    named = {"--to-column": args.to_column, "--opposite-of": args.opposite_of}
    return {flag: [name] for flag, name in named.items() if name is not None}


class Targets:
    """Every row's is found at once, so that a wrong one stops the job before any work."""

    def __init__(self, table: Table, model: "StyleTransfer", args: Namespace) -> None:
        self._model, self._is_opposite = model, args.opposite_of is not None
        self._by_cell: dict[str, str] = {}
        for row in table if args.to is None else ():
            if (cell := self._cell(row)) and cell not in self._by_cell:
                try:
                    self._by_cell[cell] = self._named_by(cell)
                except InputError as error:
                    raise InputError(f"{table.where(row.line)}: {error}") from None
            elif not cell and without_missing(row.values[0]).strip():
                raise InputError(f"{table.where(row.line)}: the style is blank; fill it in")

    @staticmethod
    def _cell(row: Row) -> str:
        return without_missing(row.values[1]).strip() if row.values[1:] else ""

    def __getitem__(self, row: Row) -> str | None:
        """None stands for --to, and for a row with no text."""
        return self._by_cell.get(self._cell(row))

    def _named_by(self, cell: str) -> str:
        """A label such as "pos" or "1" is never taken for a description."""
        styles = self._model.styles
        is_described = len(cell.split()) > 1 and not (self._is_opposite or names_a_file(cell))
        if not is_described and style_name(cell) not in map(style_name, styles):
            raise InputError(f"{cell[:40]!r} is no style; use the names {', '.join(styles)}")
        style = self._model.style(cell)
        if not self._is_opposite:
            return style.name
        others = [name for name in styles if name != style.name]
        if opposite := style.opposite or (others[0] if len(others) == 1 else ""):
            return opposite
        raise InputError(f"{style.name} has no opposite; name each row's style with --to-column")
