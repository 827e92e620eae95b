"""Writing a rater's blind sheet, and reading it once it is filled in."""

import csv
import io
import logging
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from random import Random

from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.human.key import RatingKey
from fairseq_styletx.formats.tables import open_table
from fairseq_styletx.formats.tables.columns import MissingColumnError, matches, plain
from fairseq_styletx.formats.tables.delimited import inert
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.text.styles import plain_label

logger = logging.getLogger(__name__)

ASPECTS = ("style", "content", "fluency")
SCALE = ("1", "2", "3", "4", "5")
# Each column, with its width in a workbook.
COLUMNS = {"id": 15, "target": 14, "source": 55, "rewrite": 55} | dict.fromkeys(ASPECTS, 9)
INSTRUCTIONS = """\
Each row has a source, and a rewrite that should say it in the target style.
Give every rewrite three whole numbers from 1 to 5. Judge each aspect by itself.

style    Does the rewrite have the target style?
         1: not at all    3: partly    5: fully
content  Apart from the style, does it say what the source says?
         1: nothing is kept    3: the gist is, but not all details    5: all is kept, nothing added
fluency  Is it grammatical and natural?
         1: unreadable    3: clear, but with mistakes    5: flawless

A blank rewrite gets 1 for each. A ' at the start of a cell is not part of the text.
Work alone, and change no other cell.
"""

# For each rewrite's id, a number for each aspect.
Ratings = dict[str, list[int]]


def sheet_rows(key: RatingKey, rng: Random) -> list[list[str]]:
    """A source's distinct rewrites stay together. Their order and the sources' are random."""
    rows = []
    for sentence in rng.sample(key.sentences, len(key.sentences)):
        # Sorted first, so that the order owes nothing to that of the systems.
        rewrites = sorted(set(zip(sentence.ids, sentence.rewrites, strict=True)))
        for name, rewrite in rng.sample(rewrites, len(rewrites)):
            rows.append([name, sentence.target_style, sentence.source, rewrite])
    return rows


def _csv(rows: list[list[str]]) -> bytes:
    text = io.StringIO()
    cells = ([*map(inert, row), *[""] * len(ASPECTS)] for row in rows)
    csv.writer(text).writerows([list(COLUMNS), *cells])
    # Excel knows UTF-8 by its mark.
    return text.getvalue().encode("utf-8-sig")


def _workbook(rows: list[list[str]]) -> bytes:
    """With the texts wrapped, the header in sight, and cells that take only the scale."""
    from openpyxl import Workbook
    from openpyxl.styles import Alignment
    from openpyxl.worksheet.datavalidation import DataValidation

    from fairseq_styletx.formats.tables.sheet_xml import ESCAPED

    book, wrapped = Workbook(), Alignment(wrap_text=True, vertical="top")
    sheet = book.active
    for number, row in enumerate([list(COLUMNS), *rows], 1):
        for column, text in enumerate(row, 1):
            cell = sheet.cell(number, column, ESCAPED.sub(lambda m: f"_x{ord(m[0]):04X}_", text))
            # Else a text that starts with = would be a formula.
            cell.data_type, cell.alignment = "s", wrapped
    letters = [cell.column_letter for cell in sheet[1]]
    for letter, width in zip(letters, COLUMNS.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    scale = DataValidation("whole", SCALE[0], SCALE[-1], showErrorMessage=True, operator="between")
    scale.add(f"{letters[-len(ASPECTS)]}2:{letters[-1]}{len(rows) + 1}")
    sheet.add_data_validation(scale)
    sheet.freeze_panes = "A2"
    book.save(stream := io.BytesIO())
    return stream.getvalue()


WRITERS = {"xlsx": _workbook, "csv": _csv}


def write_sheets(key: RatingKey, folder: Path, raters: int, kind: str, rng: Random) -> None:
    """Each rater gets another order, so that tiring and habit do not pass for agreement."""
    files = {f"rater-{n + 1}.{kind}": WRITERS[kind](sheet_rows(key, rng)) for n in range(raters)}
    for name, content in (files | {"instructions.txt": INSTRUCTIONS.encode()}).items():
        with replacing(folder / name) as stream:
            stream.write(content)


def read_sheet(path: Path, ids: Sequence[str], encoding: str) -> Ratings:
    """Rows may have been sorted, and columns moved or added."""
    try:
        table = open_table(path, {name: [name] for name in ("id", *ASPECTS)}, encoding)
    except MissingColumnError:
        header = open_table(path, {}, encoding).header
        name = next((name for name in ("id", *ASPECTS) if not matches(header, [name])), "id")
        raise InputError(
            f"{path} has no column {name!r}; give a rater's sheet, with its header as written"
        ) from None
    known, ratings = set(ids), Ratings()
    for line, cells, _ in table:
        name, where = plain(cells[0]), table.where(line)
        if not "".join(cells).strip():
            continue
        if name not in known:
            raise InputError(
                f"{where}: the key has no id {cells[0][:40]!r}; restore it, remove the row, or "
                "give the folder that this sheet came from"
            )
        if name in ratings:
            raise InputError(f"{where}: {name} is rated a second time; keep one of its rows")
        for aspect, cell in zip(ASPECTS, cells[1:], strict=True):
            if plain_label(cell) not in SCALE:
                found = repr(cell[:40]) if cell.strip() else "blank"
                raise InputError(f"{where}: {aspect} is {found}; give a whole number from 1 to 5")
        ratings[name] = [int(plain_label(cell)) for cell in cells[1:]]
    if missing := [name for name in ids if name not in ratings]:
        raise InputError(
            f"{path} lacks {len(missing)} of the {len(ids)} rewrites, such as {missing[0]}; have "
            "them rated, or leave the sheet out"
        )
    return ratings


def read_sheets(paths: Sequence[Path], key: RatingKey, encoding: str) -> list[Ratings]:
    ids = key.ids
    sheets = [(path, read_sheet(path, ids, encoding)) for path in paths]
    for (first, ratings), (second, others) in combinations(sheets, 2):
        if first.samefile(second):
            raise InputError(f"{second} is given twice; give each rater's sheet once")
        if ratings == others:
            logger.warning(
                f"{first} and {second} have the same ratings; if they are one rater's, the "
                "agreement is too high"
            )
    return [ratings for _, ratings in sheets]
