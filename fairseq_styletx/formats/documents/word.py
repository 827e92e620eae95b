"""A Word file. Only the text of its runs changes, and every other part is copied as it is.

Its text has tags where a link or a change of format begins and ends, so that a rewrite keeps them.
"""

import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from io import BytesIO
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from lxml import etree

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents.base import MOST_CHARACTERS, Document, too_long
from fairseq_styletx.formats.documents.word_runs import Change, apply_changes, local_name
from fairseq_styletx.text.edits import Edit
from fairseq_styletx.text.passages import Layout

MOST_XML_BYTES, MOST_BYTES = 100_000_000, 500_000_000
PARTS = re.compile(r"word/(document\d?|footnotes|endnotes)\.xml")
REVISIONS = ("ins", "del", "moveFrom", "moveTo")
# What a reader sees of a run's properties. Word splits runs for many other reasons.
VISIBLE = ("b", "i", "u", "strike", "color", "highlight", "vertAlign", "rStyle", "caps", "sz")
BREAKS = {"tab": "\t", "br": "\n", "cr": "\n"}

_HEADING_STYLE = re.compile(r"(?i)heading|title|caption")
_VERBATIM_STYLE = re.compile(r"(?i)code|verbatim|preformat|^toc|bibliog")


class _Piece(NamedTuple):
    """Some of the text. Without an `element` it stands for something else, and cannot be edited."""

    text: str
    element: Any = None


def _value(element: Any, path: str) -> str:
    found = element.find(path)
    return "" if found is None else next(iter(found.attrib.values()), "on")


def _is_left_out(paragraph: Any) -> bool:
    """Code, a table's header, and the copy of a text box that is kept for old readers."""
    for ancestor in paragraph.iterancestors("{*}tr", "{*}Fallback"):
        is_first = next(ancestor.itersiblings("{*}tr", preceding=True), None) is None
        has_more = next(ancestor.itersiblings("{*}tr"), None) is not None
        if local_name(ancestor) == "Fallback" or (is_first and has_more):
            return True
    return bool(_VERBATIM_STYLE.search(_value(paragraph, "{*}pPr/{*}pStyle")))


def _dressed(paragraph: Any, fields: list[int]) -> Iterator[tuple[object, _Piece]]:
    """Each piece with its link or format, or "code". `fields` counts those that are open."""
    namespace = paragraph.tag[:-1]
    for run in paragraph.iter(f"{namespace}r", "{*}oMath"):
        if next(run.iterancestors(paragraph.tag)) is not paragraph:
            continue
        if local_name(run) == "oMath":
            yield "code", _Piece("formula")
            continue
        around = {
            local_name(parent): parent
            for parent in run.iterancestors("{*}hyperlink", "{*}fldSimple")
        }
        looks = tuple(_value(run, f"{{*}}rPr/{{*}}{name}") for name in VISIBLE)
        for child in run:
            name = local_name(child)
            if name == "fldChar":
                kind = child.get(f"{namespace}fldCharType")
                fields[0] = max(fields[0] + (kind == "begin") - (kind == "end"), 0)
            elif name in BREAKS:
                yield None, _Piece(BREAKS[name])
            elif name == "noBreakHyphen":
                yield looks, _Piece("-")
            elif name == "t" and child.text:
                is_code = _VERBATIM_STYLE.search(_value(run, "{*}rPr/{*}rStyle"))
                if fields[0] or "fldSimple" in around or is_code:
                    yield "code", _Piece(child.text)
                else:
                    yield around.get("hyperlink", looks), _Piece(child.text, child)


def _pieces(paragraph: Any, fields: list[int]) -> Iterator[_Piece]:
    dressed, lengths = list(_dressed(paragraph, fields)), Counter[object]()
    for dress, piece in dressed:
        lengths[dress] += len(piece.text) * isinstance(dress, tuple)
    usual = max(lengths, key=lengths.__getitem__, default=None)
    for dress, group in groupby(dressed, key=lambda pair: pair[0]):
        pieces = [piece for _, piece in group]
        tag = dress if dress == "code" else "b" if isinstance(dress, tuple) else "a"
        is_plain = dress is None or (tag == "b" and dress == usual)
        if is_plain or not any(piece.text.strip() for piece in pieces):
            yield from pieces
        else:
            yield from [_Piece(f"<{tag}>"), *pieces, _Piece(f"</{tag}>")]


class WordDocument(Document):
    kind = "word"

    def __init__(self, path: Path) -> None:
        self.path, self._content = path, path.read_bytes()
        prose, headings, length = [], [], 0
        pieces = []
        for own, is_heading in self._paragraphs(self._parts()):
            text = "".join(piece.text for piece in own)
            spans = [(length + m.start(), length + m.end()) for m in re.finditer(r"[^\t\n]+", text)]
            prose += spans
            headings += spans * is_heading
            pieces.append(text)
            length += len(text)
        if length > MOST_CHARACTERS:
            raise too_long(path)
        self.text = "".join(pieces)
        self.layout = Layout(
            prose, headings, re.sub(r"</?[ab]>", lambda m: " " * len(m[0]), self.text)
        )

    def _parts(self) -> dict[str, Any]:
        parser = etree.XMLParser(resolve_entities=False)
        try:
            with ZipFile(BytesIO(self._content)) as archive:
                own = [info for info in archive.infolist() if PARTS.fullmatch(info.filename)]
                sizes = (sum(i.file_size for i in infos) for infos in (own, archive.infolist()))
                if next(sizes) > MOST_XML_BYTES or next(sizes) > MOST_BYTES:
                    raise InputError(f"{self.path} unpacks to too much to read; give it in parts")
                parts = {i.filename: etree.fromstring(archive.read(i), parser) for i in own}
        except (BadZipFile, etree.XMLSyntaxError, zlib.error, RuntimeError, EOFError):
            parts = {}
        if not parts:
            raise InputError(
                f"{self.path} is damaged, has a password or is no Word file; save it again as .docx"
            )
        for root in parts.values():
            names = (etree.QName(etree.QName(root).namespace, name) for name in REVISIONS)
            if next(root.iter(*names), None) is not None:
                raise InputError(f"{self.path} has tracked changes; accept or reject them first")
        return dict(sorted(parts.items()))

    @staticmethod
    def _paragraphs(parts: dict[str, Any]) -> Iterator[tuple[list[_Piece], bool]]:
        """Each with whether it is a heading."""
        for root in parts.values():
            fields = [0]
            for paragraph in root.iter(etree.QName(etree.QName(root).namespace, "p")):
                pieces = list(_pieces(paragraph, fields))
                if pieces and not _is_left_out(paragraph):
                    style = _value(paragraph, "{*}pPr/{*}pStyle")
                    yield [*pieces, _Piece("\n\n")], bool(_HEADING_STYLE.search(style))

    def edited(self, edits: Sequence[Edit], track_changes: bool = False) -> bytes:
        parts = self._parts()
        pieces = (piece for own, _ in self._paragraphs(parts) for piece in own)
        places = [(piece.element, n) for piece in pieces for n in range(len(piece.text))]
        changes = defaultdict(list)
        for edit in edits:
            for element, change in self._changes(edit, places):
                changes[element].append(change)
        changed = {element.getroottree().getroot() for element in changes}
        apply_changes(changes, track_changes)
        copy = BytesIO()
        with ZipFile(BytesIO(self._content)) as old, ZipFile(copy, "w", ZIP_DEFLATED) as new:
            for info in old.infolist():
                if (root := parts.get(info.filename)) in changed:
                    new.writestr(info, etree.tostring(root, encoding="UTF-8", standalone=True))
                else:
                    new.writestr(info, old.read(info))
        return copy.getvalue()

    def _changes(self, edit: Edit, places: list[tuple[Any, int]]) -> Iterator[tuple[Any, Change]]:
        """What cannot be edited parts an edit, and each part's new words follow its old ones."""
        after, start = edit.after, edit.start
        for is_fixed, group in groupby(range(edit.start, edit.end), lambda n: places[n][0] is None):
            if is_fixed:
                first, *_, last = list(group) * 2
                new, _, after = after.partition(self.text[first : last + 1])
                yield from self._replaced(start, first, new, places)
                start = last + 1
        yield from self._replaced(start, edit.end, after, places)

    @staticmethod
    def _replaced(
        start: int, end: int, new: str, places: list[tuple[Any, int]]
    ) -> Iterator[tuple[Any, Change]]:
        groups = [list(group) for _, group in groupby(places[start:end], lambda place: place[0])]
        for group in groups:
            element, first = group[0]
            yield element, Change(first, group[-1][1] + 1, new if group is groups[-1] else "")
        if new and not groups:
            nearby = (n for step in range(len(places)) for n in (start - 1 - step, start + step))
            nearest = next(n for n in nearby if 0 <= n < len(places) and places[n][0] is not None)
            element, offset = places[nearest]
            offset += nearest < start
            yield element, Change(offset, offset, new)
