"""What a user is told about each text."""

import json
import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

from fairseq_styletx.pipeline.pages import render
from fairseq_styletx.text.edits import Edit, apply_edits

# A text has the first of these that any of its sentences has.
# "neutral" is a sentence of a paragraph with no style to change.
# "skipped" is an empty, overlong or foreign sentence, or any at strength 0.
# "unsure" is a sentence whose text had too little confidence, and came back unchanged.
Status = Literal["unsure", "rewritten", "not_moved", "already_in_style", "neutral", "skipped"]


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
    confidence: float | None = None

    def as_dict(self) -> dict[str, Any]:
        fields = {"probability": self.probability, "edits": list(map(asdict, self.edits))}
        return {"text": self.text, "score": self.score, "confidence": self.confidence} | _given(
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
        edits = [
            edit.shifted(sentence.start)
            for sentence in sentences
            if sentence.status != "unsure"
            for edit in sentence.rewrites[0].edits
        ]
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

    @property
    def confidence(self) -> float | None:
        """The chance that every sentence's best rewrite is usable, if the model can tell."""
        chances = [sentence.rewrites[0].confidence for sentence in self.sentences]
        known = [chance for chance in chances if chance is not None]
        return round(math.prod(known, start=1.0), 3) if len(known) == len(chances) else None

    def at_least(self, confidence: float) -> "Result":
        """This result, or else its source, with the rewrites on record but not applied."""
        if self.status == "skipped" or (self.confidence or 0.0) >= confidence:
            return self
        return Result.of(self.source, [replace(s, status="unsure") for s in self.sentences])

    def as_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "text": self.text,
            "status": self.status,
            "confidence": self.confidence,
            "edits": list(map(asdict, self.edits)),
            "sentences": [sentence.as_dict() for sentence in self.sentences],
        }

    def _repr_html_(self) -> str:
        return render("rewrites.html", results=[self])


class Results(list[Result]):
    def _repr_html_(self) -> str:
        return render("rewrites.html", results=self)
