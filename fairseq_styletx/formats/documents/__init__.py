"""Files that are read whole, and written back with only their prose changed."""

from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents.base import Document
from fairseq_styletx.formats.documents.kinds import kind_of
from fairseq_styletx.formats.tables.formats import format_of

__all__ = ["Document", "open_document"]


def open_document(path: Path, encoding: str) -> Document:
    """A file of no known suffix is read as plain text."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; a document is read from one, given by its name")
    kind = kind_of(path)
    if kind == "word":
        from fairseq_styletx.formats.documents.word import WordDocument

        return WordDocument(path)
    if format_of(path):
        raise InputError(f"{path} is a table, not a document; rewrite a column of it instead")
    from fairseq_styletx.formats.documents.textual import TextDocument

    return TextDocument.read(path, encoding, kind or "text")
