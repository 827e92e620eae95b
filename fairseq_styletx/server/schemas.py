"""The requests' fields and limits, and the answers' as OpenAPI shows them."""

from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

from fairseq_styletx.formats.lines import MAX_LINE_LENGTH
from fairseq_styletx.pipeline.explanation import ExplainedSentence
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, MAX_NBEST
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.results import Status
from fairseq_styletx.rewriters.check.texts import MOST_CHARACTERS
from fairseq_styletx.text.edits import Edit

MOST_TEXTS = MOST_KEPT = 1000

Text = Annotated[str, Field(max_length=MAX_LINE_LENGTH)]
Name = Annotated[str, Field(max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]


class Refusal(Exception):
    """A request that gets a 4xx status. `field` is the one at fault, if one is."""

    def __init__(self, status: int, detail: str, field: str | None = None, **headers: str) -> None:
        super().__init__(detail)
        self.status, self.field = status, field
        self.detail = f"{field}: {detail}" if field else detail
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}


class Fault(BaseModel):
    detail: str
    field: str | None


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class _Rewriting(Strict):
    source: Name | None = Field(
        None, validation_alias=AliasChoices("source", "from"), description="Default: detected"
    )
    strength: Share = DEFAULT_STRENGTH
    keep: Name | Annotated[list[Name], Field(max_length=MOST_KEPT)] = []

    def options(self) -> dict[str, Any]:
        """As `StyleTransfer` takes them."""
        return self.model_dump(exclude={"text", "passages"})


class TransferOptions(_Rewriting):
    to: Name
    nbest: Annotated[int, Field(ge=1, le=MAX_NBEST)] = 1
    rerank: bool = True
    relevance: bool = False
    min_confidence: Share = 0.0
    check: bool = True


class Transfer(TransferOptions):
    text: Text | Annotated[list[Text], Field(max_length=MOST_TEXTS)]


class CheckRequest(Strict):
    source: Annotated[str, Field(max_length=MOST_CHARACTERS)]
    rewrite: Annotated[str, Field(max_length=MOST_CHARACTERS)]
    to: Name


class CheckAnswer(BaseModel):
    passed: bool
    confidence: float | None
    problems: list[Problem]


class Explain(_Rewriting):
    text: Text
    to: Name | None = Field(None, description="Default: each of the other styles")


class RewriteAnswer(BaseModel):
    text: str
    score: float | None
    confidence: float | None
    probability: float | None = None
    edits: list[Edit]
    relevance: list[float] | None = None
    problems: list[Problem]


class SentenceAnswer(BaseModel):
    source: str
    start: int
    style: str | None = None
    status: Status
    rewrites: list[RewriteAnswer]


class TextAnswer(BaseModel):
    source: str
    text: str
    status: Status
    confidence: float | None
    edits: list[Edit]
    problems: list[Problem]
    held_back: list[str]
    sentences: list[SentenceAnswer]


class ExplanationAnswer(BaseModel):
    sentences: list[ExplainedSentence]


class Styles(BaseModel):
    styles: list[str]
