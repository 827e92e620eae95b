"""A workbook's cells as the text that Excel shows."""

import re
import warnings
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS

from fairseq_styletx.formats.tables.base import as_text

# Strict Open XML differs, for a reader of values, only in these names.
STRICT = {
    b"http://purl.oclc.org/ooxml/spreadsheetml/main": SHEET_MAIN_NS.encode(),
    b"http://purl.oclc.org/ooxml/officeDocument/relationships": REL_NS.encode(),
}
# Those that a writer needs. Some leave a name like img_x1080_final as it is.
_ESCAPE = re.compile(r"(?i)_x(00[01][0-9a-f]|005f|d[89a-f][0-9a-f]{2}|fff[ef])_")
# Like that of a postal code.
_DIGITS_FORMAT = re.compile(r"0[0\\ -]*0")


class _Reader(ExcelReader):
    def read_strings(self) -> None:
        """openpyxl's own undoes one kind of escape, after which the others cannot be told."""
        if part := self.package.find(SHARED_STRINGS):
            with self.archive.open(part.PartName[1:]) as stream:
                for _, item in etree.iterparse(stream, tag="{*}si", resolve_entities=False):
                    texts = [*item.iterfind("{*}t"), *item.iterfind("{*}r/{*}t")]
                    self.shared_strings.append("".join(text.text or "" for text in texts))
                    item.clear()


def _transitional(content: bytes) -> BytesIO:
    with ZipFile(BytesIO(content)) as old:
        if not any(name in old.read("_rels/.rels") for name in STRICT):
            return BytesIO(content)
        with ZipFile(copy := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as new:
            for name in old.namelist():
                part = old.read(name)
                for strict, usual in STRICT.items():
                    part = part.replace(strict, usual)
                new.writestr(name, part)
    return copy


def open_book(content: bytes) -> Any:
    # It warns of all that it would lose in saving, which is not how a copy is made here.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        reader = _Reader(_transitional(content), read_only=True, data_only=True)
        reader.read()
    return reader.wb


def _text(cell: Any) -> str:
    """A formula gives the value that was saved with it, and an error such as #N/A is blank."""
    value = cell.value
    if type(value) is int and value >= 0 and _DIGITS_FORMAT.fullmatch(form := cell.number_format):
        form = form.replace("\\", "")
        digits = str(value).zfill(form.count("0"))
        spare = len(digits) - form.count("0")
        return digits[:spare] + form.replace("0", "{}").format(*digits[spare:])
    text = "" if cell.data_type == "e" else as_text(value)
    text = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text)
    # Escapes spell an emoji as two halves.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def filled_cells(sheet: Any) -> Iterator[dict[int, str]]:
    """Of each row, by their columns' numbers."""
    sheet.reset_dimensions()  # Some programs state a wrong size, which would cut rows off.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for row in sheet.iter_rows():
            yield {c.column: text for c in row if c.value is not None and (text := _text(c))}
