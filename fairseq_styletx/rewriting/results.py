"""What a user is told about each text."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, get_args

from fairseq_styletx.pages import render
from fairseq_styletx.text.edits import Edit, apply_edits

# A text has the first of these that any of its sentences has.
# "neutral" is a sentence of a paragraph with no style to change.
# "skipped" is an empty or overlong sentence, or any at strength 0.
Status = Literal["rewritten", "not_moved", "already_in_style", "neutral", "skipped"]


def to_json(fields: dict[str, Any]) -> str:
    """One line, also to readers that break lines at Unicode's other separators."""
    escapes = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
    return json.dumps(fields, ensure_ascii=False).translate(escapes)


def _given(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


@dataclass(frozen=True)
class Rewrite:
    """`probability` is the classifier's, of the target style. The edits count from the sentence.

    `relevance` is the model's prediction for each word, if it makes one and was asked. `score`
    is the weighted sum of the `features`; a sentence that was left alone has neither.
    """

    text: str
    score: float | None
    probability: float | None
    edits: list[Edit]
    relevance: list[float] | None = None
    features: dict[str, float] = field(default_factory=dict)

    def as_dict(self) -> dict[str, Any]:
        fields = {"probability": self.probability, "edits": list(map(asdict, self.edits))}
        return {"text": self.text, "score": self.score} | _given(
            fields | {"relevance": self.relevance}
        )


@dataclass(frozen=True)
class SentenceResult:
    """A sentence that begins at `start` in its text, and seems to the classifier to be `style`."""

    source: str
    start: int
    style: str | None
    status: Status
    rewrites: list[Rewrite]

    def as_dict(self) -> dict[str, Any]:
        return _given(vars(self) | {"rewrites": [rewrite.as_dict() for rewrite in self.rewrites]})


class Result(str):
    """The rewritten text, as a string that also knows how it came about."""

    source: str
    sentences: list[SentenceResult]
    edits: list[Edit]

    @classmethod
    def of(cls, source: str, sentences: Sequence[SentenceResult]) -> "Result":
        edits = [edit.shifted(s.start) for s in sentences for edit in s.rewrites[0].edits]
        result = cls(apply_edits(source, edits))
        result.source, result.sentences, result.edits = source, list(sentences), edits
        return result

    @property
    def text(self) -> str:
        return str(self)

    @property
    def status(self) -> Status:
        found = {sentence.status for sentence in self.sentences}
        return next((status for status in get_args(Status) if status in found), "skipped")

    def as_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "text": self.text,
            "status": self.status,
            "edits": list(map(asdict, self.edits)),
            "sentences": [sentence.as_dict() for sentence in self.sentences],
        }

    def _repr_html_(self) -> str:
        return render("rewrites.html", results=[self])


class Results(list[Result]):
    def _repr_html_(self) -> str:
        return render("rewrites.html", results=self)
