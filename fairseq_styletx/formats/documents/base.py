"""What a document of any format offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.documents.kinds import KINDS, suffix_of
from fairseq_styletx.formats.tables.formats import FORMATS
from fairseq_styletx.text.edits import Edit
from fairseq_styletx.text.passages import Layout

# About 2,000 pages.
MOST_CHARACTERS = 5_000_000


def too_long(path: Path) -> InputError:
    return InputError(f"{path} has over {MOST_CHARACTERS:,} characters; give it in parts")


class Document(ABC):
    """Edits count from its `text`. Without a `layout`, that is told from the text itself."""

    path: Path
    kind: str
    text: str
    layout: Layout | None

    def check_output(self, out: Path | None, track_changes: bool) -> None:
        """Refuse now what `edited` could not write."""
        if track_changes and self.kind != "word":
            raise InputError(f"--track-changes is for a Word file, and {self.path} is none")
        suffix = suffix_of(out) if out else ""
        if suffix in FORMATS:
            raise InputError(f"{out} would be a table; give --lines to make a row of each line")
        is_word = KINDS.get(suffix) == "word"
        if out and suffix and is_word != (self.kind == "word"):
            raise InputError(f"{out} cannot hold {self.path}; give --out the same suffix")

    @abstractmethod
    def edited(self, edits: Sequence[Edit], track_changes: bool = False) -> bytes:
        """The whole file."""
