"""Markdown, HTML and plain text. Every byte outside the edits is written back as it was read."""

import codecs
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents.base import MOST_CHARACTERS, Document, too_long
from fairseq_styletx.formats.documents.html import html_layout
from fairseq_styletx.formats.documents.markdown import markdown_layout
from fairseq_styletx.formats.lines import not_text, open_bytes
from fairseq_styletx.text.blocks import outline, prose_runs
from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.passages import Layout
from fairseq_styletx.text.protected import ENTITY
from fairseq_styletx.text.wrapping import refilled

LAYOUTS = {"markdown": markdown_layout, "html": html_layout}
_BARE_AMPERSAND = re.compile(f"(?!{ENTITY})&")


@dataclass
class TextDocument(Document):
    path: Path
    kind: str
    text: str
    encoding: str

    @classmethod
    def read(cls, path: Path, encoding: str, kind: str) -> "TextDocument":
        with open_bytes(path) as stream:
            return cls.of(stream, path, encoding, kind)  # type: ignore[arg-type]

    @classmethod
    def of(cls, stream: BinaryIO, path: Path, encoding: str, kind: str) -> "TextDocument":
        content = stream.read(4 * MOST_CHARACTERS + 1)
        # Python would write this one back in the machine's own byte order.
        if encoding == "utf-16" and content.startswith(codecs.BOM_UTF16_BE):
            encoding = "utf-16-be"
        try:
            text = content.decode(encoding, "styletx_nul")
        except UnicodeError:
            text = "\0"
        if len(text) > MOST_CHARACTERS or len(content) > 4 * MOST_CHARACTERS:
            raise too_long(path)
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise InputError(f"{path}, line {line}: {not_text(encoding)}")
        return cls(path, kind, text, encoding)

    @cached_property
    def layout(self) -> Layout | None:  # type: ignore[override]
        return LAYOUTS[self.kind](self.text) if self.kind in LAYOUTS else None

    def edited(self, edits: Sequence[Edit], track_changes: bool = False) -> bytes:
        if self.kind == "html":
            edits = [
                edit
                if "&" in edit.before
                else replace(edit, after=_BARE_AMPERSAND.sub("&amp;", edit.after))
                for edit in edits
            ]
        text = apply_edits(self.text, self._wrapped(edits) if self.kind == "text" else edits)
        try:
            return text.encode(
                self.encoding, "xmlcharrefreplace" if self.kind == "html" else "strict"
            )
        except UnicodeEncodeError as error:
            raise InputError(
                f"the rewrite has {text[error.start]!r}, which {self.encoding} lacks; save "
                f"{self.path} as UTF-8"
            ) from None

    def _wrapped(self, edits: Sequence[Edit]) -> list[Edit]:
        """An edit for each hard-wrapped paragraph that has changed, which keeps it as wide."""
        text, left, found = self.text, list(reversed(edits)), list[Edit]()
        for start, end in prose_runs(text, outline(text)):
            own: list[Edit] = []
            while left and left[-1].end <= end:
                (own if left[-1].start >= start else found).append(left.pop())
            if own and "\n" in text[start:end]:
                new = apply_edits(text[start:end], [edit.shifted(-start) for edit in own])
                indent = start - text.rfind("\n", 0, start) - 1
                own = [Edit(start, end, text[start:end], refilled(text[start:end], new, indent))]
            found += own
        return [*found, *reversed(left)]
