"""What the check finds wrong with a rewrite."""

from dataclasses import dataclass, field, replace

from fairseq_styletx.text.alignment import edits_between
from fairseq_styletx.text.edits import Span

EXPLANATIONS = {
    "date": "changes a day, a time or a period",
    "amount": "changes a number or an amount",
    "condition": "changes a condition",
    "actor": "changes who does what",
    "name": "changes a name, a title or the subject",
    "quotation": "changes a quotation",
    "spelling": "changes the text's spelling",
    "markup": "changes code, an address or markup",
    "language": "changes the language",
    "lost": "leaves something out",
    "invented": "adds something",
    "commentary": "comments on the text",
    "meaning": "changes the meaning",
    "nonsense": "makes no sense",
    "leftover": "lacks the style",
    "clumsy": "is badly worded",
    "unchecked": "is too long to check",
}


@dataclass(frozen=True)
class Problem:
    """`before`, the source's characters from `start` to `end`, stands against `after`."""

    kind: str
    start: int
    end: int
    before: str
    after: str = ""

    @classmethod
    def in_source(cls, kind: str, source: str, span: Span, after: str = "") -> "Problem":
        return cls(kind, *span, source[slice(*span)], after)

    @classmethod
    def in_rewrite(cls, kind: str, source: str, rewrite: str, span: Span) -> "Problem":
        """It is placed at the words of the source that those of the rewrite replace."""
        (start, end), before, within = span, 0, 0
        first, last = span
        for edit in edits_between(rewrite, source):
            growth = len(edit.after) - len(edit.before)
            if edit.end <= start and edit.start < start:
                before += growth
            elif edit.start <= end:
                first, last, within = min(first, edit.start), max(last, edit.end), within + growth
        return cls.in_source(
            kind, source, (first + before, last + before + within), rewrite[start:end]
        )

    def shifted(self, offset: int) -> "Problem":
        return replace(self, start=self.start + offset, end=self.end + offset)

    def __str__(self) -> str:
        words = " -> ".join(
            repr(text[:60]) for text in dict.fromkeys([self.before, self.after]) if text
        )
        return EXPLANATIONS[self.kind] + (f" ({words})" if words else "")


@dataclass(frozen=True)
class Assessment:
    """`confidence` is the chance that the rewrite is usable, and `in_style` that it has the style.

    Either is None where the check cannot tell. `suspects` are the rewrite's most doubtful words.
    """

    problems: list[Problem]
    confidence: float | None = None
    in_style: float | None = None
    suspects: list[str] = field(default_factory=list, repr=False)
    features: dict[str, float] = field(default_factory=dict, repr=False)

    @property
    def passed(self) -> bool:
        return not self.problems

    def as_dict(self) -> dict[str, object]:
        problems = list(map(vars, self.problems))
        return {"passed": self.passed, "confidence": self.confidence, "problems": problems}
