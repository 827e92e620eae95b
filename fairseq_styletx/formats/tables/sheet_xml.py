"""Reading the shape of a sheet from its XML, and writing cells into it, a row at a time.

Loading and saving with openpyxl would drop charts, shapes and the saved values of formulas. Here
every other part of the archive is copied as it is.
"""

import posixpath
import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from io import BytesIO
from tempfile import TemporaryFile
from typing import IO, Any, BinaryIO, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
from lxml import etree
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter, range_boundaries
from openpyxl.xml.constants import XML_NS

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.tables.base import Added, Cell, NewColumns

# Excel's limits.
MOST_CHARACTERS, MOST_ROWS, MOST_COLUMNS = 32_767, 1_048_576, 16_384
# What XML cannot hold, and an underscore that would pass for the escape of such a character.
ESCAPED = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
ROWS_GO_HERE = "styletx-rows"


class Shape(NamedTuple):
    """The columns that hold something or are merged; and each formula that has no saved value."""

    columns: set[int]
    merged: set[int]
    uncomputed: set[tuple[int, int]]


def _cell(namespace: str, row: int, column: int, value: Cell) -> Any:
    """Text is stored as text, so it never becomes a formula or a number."""
    cell = etree.Element(f"{namespace}c", r=f"{get_column_letter(column)}{row}")
    if isinstance(value, str):
        if len(value.encode("utf-16-le", "surrogatepass")) > 2 * MOST_CHARACTERS:
            raise InputError(
                f"row {row}: a cell would pass Excel's {MOST_CHARACTERS:,} characters; break the "
                "text up, or give --out another format"
            )
        cell.set("t", "inlineStr")
        text = etree.SubElement(etree.SubElement(cell, f"{namespace}is"), f"{namespace}t")
        text.set(f"{{{XML_NS}}}space", "preserve")
        text.text = ESCAPED.sub(lambda match: f"_x{ord(match[0]):04X}_", value)
    else:
        etree.SubElement(cell, f"{namespace}v").text = str(value)
    return cell


class _Sheet:
    """Each row is let go once the next is asked for. Then `root` has all but the rows."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._events = etree.iterparse(stream, tag="{*}row", resolve_entities=False)

    def __iter__(self) -> Iterator[tuple[int, Any, dict[int, Any]]]:
        """A row or a cell that states no number follows the one before."""
        number = 0
        for _, row in self._events:
            if not row.getparent().tag.endswith("}sheetData"):
                continue
            number, column, cells = int(float(row.get("r") or number + 1)), 0, {}
            for cell in row.iterfind("{*}c"):
                column = coordinate_to_tuple(cell.get("r"))[1] if cell.get("r") else column + 1
                cells[column] = cell
            yield number, row, cells
            row.clear()
            row.getparent().remove(row)

    @property
    def root(self) -> Any:
        return self._events.root


def shape_of(archive: ZipFile, part: str) -> Shape:
    shape = Shape(set(), set(), set())
    with archive.open(part) as stream:
        for number, _, cells in (sheet := _Sheet(stream)):
            for column, cell in cells.items():
                if len(cell):
                    shape.columns.add(column)
                    if cell[0].tag.endswith("}f"):
                        value = cell.findtext("{*}v")
                        if value is None or not (value or cell.get("t") == "str"):
                            shape.uncomputed.add((number, column))
    for merged in sheet.root.iterfind("{*}mergeCells/{*}mergeCell"):
        first, _, last, _ = range_boundaries(merged.get("ref"))
        shape.merged.update(range(first or 1, (last or MOST_COLUMNS) + 1))
    return shape


def _widened(root: Any, first: int, header_row: int, names: Sequence[Cell]) -> bool:
    """Make a table or a filter that ends beside the new columns take them in."""
    has_grown = False
    for element in [root, *root.iterfind("{*}autoFilter")]:
        left, top, right, bottom = range_boundaries(element.get("ref", "A1:A1"))
        if element.get("ref") and (right, top) == (first - 1, header_row):
            edges = get_column_letter(left), get_column_letter(right + len(names))
            element.set("ref", f"{edges[0]}{top}:{edges[1]}{bottom}")
            has_grown = True
    for columns in root.iterfind("{*}tableColumns") if has_grown else ():
        last = max(int(column.get("id")) for column in columns)
        for number, name in enumerate(names, last + 1):
            etree.SubElement(columns, columns[0].tag, id=str(number), name=str(name))
        columns.set("count", str(len(columns)))
    return has_grown


def _tables(archive: ZipFile, part: str) -> list[str]:
    folder, name = posixpath.split(part)
    relations = f"{folder}/_rels/{name}.rels"
    found = _parsed(archive, relations) if relations in archive.namelist() else []
    targets = (own.get("Target") for own in found if own.get("Type", "").endswith("/table"))
    return [posixpath.normpath(posixpath.join("/", folder, target))[1:] for target in targets]


def _parsed(archive: ZipFile, part: str) -> Any:
    return etree.fromstring(archive.read(part), etree.XMLParser(resolve_entities=False))


def _serialised(root: Any) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True, standalone=True)


def _write_sheet(
    source: IO[bytes],
    target: IO[bytes],
    new: Mapping[int, Sequence[Cell]],
    first: int,
    header_row: int,
) -> None:
    widest = last = 1
    with TemporaryFile() as rows:
        for last, row, cells in (sheet := _Sheet(source)):
            if last in new:
                for column, value in enumerate(new[last], first):
                    if value not in (None, ""):
                        cells[column] = _cell(row.tag.removesuffix("row"), last, column, value)
                for column, cell in cells.items():
                    cell.set("r", f"{get_column_letter(column)}{last}")
                row[:] = [cells[column] for column in sorted(cells)]
                row.attrib.pop("spans", None)
            widest = max([widest, *cells])
            rows.write(etree.tostring(row, encoding="UTF-8", with_tail=False))
        root = sheet.root
        root.find("{*}sheetData").text = ROWS_GO_HERE
        for dimension in root.iterfind("{*}dimension"):
            dimension.set("ref", f"A1:{get_column_letter(widest)}{last}")
        _widened(root, first, header_row, new.get(header_row, ()))
        head, _, tail = _serialised(root).partition(ROWS_GO_HERE.encode())
        target.write(head)
        rows.seek(0)
        shutil.copyfileobj(rows, target)
        target.write(tail)


def add_columns(
    source: BinaryIO,
    part: str,
    new: Mapping[int, Sequence[Cell]],
    first: int,
    header_row: int,
    stream: BinaryIO,
) -> None:
    """Put the `new` cells of each numbered row in the columns from `first` on."""
    with ZipFile(source) as old, ZipFile(stream, "w", ZIP_DEFLATED) as copy:
        tables = _tables(old, part)
        for name in old.namelist():
            with old.open(name) as content, copy.open(name, "w") as written:
                if name == part:
                    _write_sheet(content, written, new, first, header_row)
                elif name in tables and _widened(
                    root := _parsed(old, name), first, header_row, new.get(header_row, ())
                ):
                    written.write(_serialised(root))
                else:
                    shutil.copyfileobj(content, written)


def write_workbook(stream: BinaryIO, names: NewColumns, rows: Added) -> None:
    cells = dict(enumerate([list(names), *rows], 1))
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for _ in cells:
        sheet.append([None])
    book.save(blank := BytesIO())
    add_columns(blank, sheet.path.removeprefix("/"), cells, 1, 1, stream)
