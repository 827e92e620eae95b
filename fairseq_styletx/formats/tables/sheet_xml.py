"""Writing cells into a workbook's XML.

Loading and saving with openpyxl would drop charts, shapes and the saved values of formulas. Here
every other part of the archive is copied as it is.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.xml.constants import SHEET_MAIN_NS, XML_NS

from fairseq_styletx.formats.tables.base import Added, Cell, NewColumns

# Excel's limits.
MOST_CHARACTERS, MOST_ROWS = 32_767, 1_048_576
MAIN = f"{{{SHEET_MAIN_NS}}}"
# What XML cannot hold, and an underscore that would pass for the escape of such a character.
ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def _cell(row: int, column: int, value: Cell) -> Any:
    """Text is stored as text, so it never becomes a formula or a number."""
    cell = etree.Element(f"{MAIN}c", r=f"{get_column_letter(column)}{row}")
    if isinstance(value, str):
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{MAIN}is"), f"{MAIN}t")
        text.set(f"{{{XML_NS}}}space", "preserve")
        text.text = ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    else:
        etree.SubElement(cell, f"{MAIN}v").text = str(value)
    return cell


def _placed(elements: Any, axis: int) -> Iterator[tuple[int, Any]]:
    """Rows (0) or a row's cells (1), by number. One that states none follows the one before."""
    number = 0
    for element in elements:
        stated = element.get("r")
        if stated:
            number = coordinate_to_tuple(stated)[1] if axis else int(float(stated))
        else:
            number += 1
        yield number, element


def add_columns(
    source: Path | BinaryIO, part: str, new: Mapping[int, Sequence[Cell]], stream: BinaryIO
) -> None:
    """Put the `new` cells of each numbered row to the right of all that the sheet holds."""
    with ZipFile(source) as old, ZipFile(stream, "w", ZIP_DEFLATED) as copy:
        sheet = etree.fromstring(old.read(part), etree.XMLParser(resolve_entities=False))
        rows = dict(_placed(sheet.iterfind(f"{MAIN}sheetData/{MAIN}row"), 0))
        cells = {n: dict(_placed(row.iterfind(f"{MAIN}c"), 1)) for n, row in rows.items()}
        used = max((n for row in cells.values() for n, cell in row.items() if len(cell)), default=0)
        for number in rows.keys() & new.keys():
            own = cells[number]
            for column, value in enumerate(new[number], used + 1):
                if value not in (None, ""):
                    own[column] = _cell(number, column, value)
            for column, cell in own.items():
                cell.set("r", f"{get_column_letter(column)}{number}")
            rows[number][:] = [own[column] for column in sorted(own)]
            rows[number].attrib.pop("spans", None)
        widest = max((column for row in cells.values() for column in row), default=1)
        for dimension in sheet.iterfind(f"{MAIN}dimension"):
            dimension.set("ref", f"A1:{get_column_letter(widest)}{max(rows, default=1)}")
        changed = etree.tostring(sheet, encoding="UTF-8", xml_declaration=True, standalone=True)
        for name in old.namelist():
            copy.writestr(name, changed if name == part else old.read(name))


def write_workbook(stream: BinaryIO, names: NewColumns, rows: Added) -> None:
    cells = dict(enumerate([list(names), *rows], 1))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for _ in cells:
        sheet.append([None])
    book.save(blank := BytesIO())
    add_columns(blank, sheet.path.removeprefix("/"), cells, stream)
