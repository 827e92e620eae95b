"""A change to a text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

# The start and end of some of a text's characters.
Span = tuple[int, int]


@dataclass(frozen=True)
class Edit:
    """`before`, the source's characters from `start` to `end`, becomes `after`."""

    start: int
    end: int
    before: str
    after: str

    @classmethod
    def between(cls, text: str, start: int, end: int, after: str) -> "Edit":
        """Replace `text[start:end]`, leaving out any spacing that stays at either end."""
        while start < end and text[start].isspace() and after.startswith(text[start]):
            start, after = start + 1, after[1:]
        while start < end and text[end - 1].isspace() and after.endswith(text[end - 1]):
            end, after = end - 1, after[:-1]
        return cls(start, end, text[start:end], after)

    def shifted(self, offset: int) -> "Edit":
        return replace(self, start=self.start + offset, end=self.end + offset)


def stretches(text: str, edits: Sequence[Edit]) -> Iterator[tuple[str, Edit | None]]:
    """Each unchanged stretch of a text, with the edit that follows it."""
    done = 0
    for edit in edits:
        yield text[done : edit.start], edit
        done = edit.end
    yield text[done:], None


def apply_edits(text: str, edits: Sequence[Edit]) -> str:
    return "".join(kept + (edit.after if edit else "") for kept, edit in stretches(text, edits))
