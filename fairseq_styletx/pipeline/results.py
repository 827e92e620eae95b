"""What a user is told about each text."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal, get_args

from fairseq_styletx.pipeline.pages import render
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.overlap import is_a_variant

# A text has the first of these that any of its sentences has.
# "neutral" is a sentence of a paragraph with no style to change.
# "skipped" is an empty, overlong or foreign sentence, or any at strength 0.
# "unsure" is one whose rewrite was held back, by the check or for its low confidence.
Status = Literal["rewritten", "unsure", "not_moved", "already_in_style", "neutral", "skipped"]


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
    problems: list[Problem] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        fields = {"probability": self.probability, "edits": list(map(asdict, self.edits))}
        return {"text": self.text, "score": self.score, "confidence": self.confidence} | _given(
            fields | {"relevance": self.relevance, "problems": list(map(asdict, self.problems))}
        )


@dataclass(frozen=True)
class SentenceResult:
    """A sentence that begins at `start` in its text, and seems to the classifier to be `style`."""

    source: str
    start: int
    style: str | None
    status: Status
    rewrites: list[Rewrite]

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "SentenceResult":
        """All that `as_dict` keeps."""
        rewrites = [
            Rewrite(
                own["text"],
                own["score"],
                own.get("probability"),
                [Edit(**edit) for edit in own["edits"]],
                own.get("relevance"),
                confidence=own["confidence"],
                problems=[Problem(**problem) for problem in own["problems"]],
            )
            for own in fields["rewrites"]
        ]
        return cls(
            fields["source"], fields["start"], fields.get("style"), fields["status"], rewrites
        )

    def at_least(self, confidence: float) -> "SentenceResult":
        """With too little confidence, its rewrites are on record but not applied."""
        is_sure = self.status == "skipped" or (self.rewrites[0].confidence or 0.0) >= confidence
        if not is_sure:
            return replace(self, status="unsure")
        others = [own for own in self.rewrites[1:] if (own.confidence or 0.0) >= confidence]
        return replace(self, rewrites=[self.rewrites[0], *others])

    def choices(self) -> list["SentenceResult"]:
        """Itself with each rewrite alone that could take the best one's place."""
        others = [own for own in self.rewrites[1:] if own.edits and not own.problems]
        fitting = [self.rewrites[0], *(others if self.status == "rewritten" else ())]
        return [replace(self, rewrites=[rewrite]) for rewrite in fitting]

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
        """The lowest of its passages' chances of being usable, if the model can tell."""
        tried = [s for s in self.sentences if s.status != "skipped"] or self.sentences
        chances = (sentence.rewrites[0].confidence for sentence in tried)
        return min((chance for chance in chances if chance is not None), default=None)

    @property
    def problems(self) -> list[Problem]:
        """Of each passage's best rewrite, with their spans counted from the text's start."""
        return [p.shifted(s.start) for s in self.sentences for p in s.rewrites[0].problems]

    @property
    def held_back(self) -> list[str]:
        """The best rewrite of each passage that came back as typed, as `unsure`."""
        return [s.rewrites[0].text for s in self.sentences if s.status == "unsure"]

    @property
    def variants(self) -> list["Result"]:
        """Its whole rewrites that differ in wording, and whose every passage passed the check."""
        statuses = {sentence.status for sentence in self.sentences}
        if "rewritten" not in statuses or statuses & {"unsure", "not_moved"}:
            return []
        choices, found = [s.choices() for s in self.sentences], list[Result]()
        for number in range(max(map(len, choices))):
            variant = Result.of(self.source, [own[number % len(own)] for own in choices])
            found += [variant] if is_a_variant(variant, found) else []
        return found

    def as_dict(self) -> dict[str, Any]:
        return {
            "source": self.source,
            "text": self.text,
            "status": self.status,
            "confidence": self.confidence,
            "edits": list(map(asdict, self.edits)),
            "problems": list(map(asdict, self.problems)),
            "held_back": self.held_back,
            "sentences": [sentence.as_dict() for sentence in self.sentences],
        }

    def _repr_html_(self) -> str:
        return render("rewrites.html", results=[self])


class Results(list[Result]):
    def _repr_html_(self) -> str:
        return render("rewrites.html", results=self)
