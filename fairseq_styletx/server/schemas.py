"""The requests' fields and limits, and the answers' as OpenAPI shows them."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field

from fairseq_styletx.formats.lines import MAX_LINE_LENGTH
from fairseq_styletx.pipeline.explanation import ExplainedSentence
from fairseq_styletx.pipeline.goals import names_a_file
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, MAX_NBEST, MAX_VARIANTS
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.results import Status
from fairseq_styletx.rewriters.check.texts import MOST_CHARACTERS
from fairseq_styletx.storage.style import MOST_CHARACTERS as MOST_EXAMPLE_CHARACTERS
from fairseq_styletx.storage.style import MOST_EXAMPLES
from fairseq_styletx.text.edits import Edit

MOST_TEXTS = MOST_KEPT = 1000

Text = Annotated[str, Field(max_length=MAX_LINE_LENGTH)]
Name = Annotated[str, Field(max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]


def _not_a_file(to: str) -> str:
    if names_a_file(to):
        raise ValueError("a request cannot name a file; start the server with --style FILE")
    return to


StyleName = Annotated[str, Field(max_length=MOST_EXAMPLE_CHARACTERS), AfterValidator(_not_a_file)]
Example = Annotated[str, Field(max_length=MOST_EXAMPLE_CHARACTERS)]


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
        return self.model_dump(exclude={"text", "passages", "stream"})


class TransferOptions(_Rewriting):
    to: StyleName
    examples: Annotated[list[Example | list[Example]], Field(max_length=MOST_EXAMPLES)] | None = (
        Field(None, description="Texts in the style, or pairs of a text and its rewrite")
    )
    nbest: Annotated[int, Field(ge=1, le=MAX_NBEST)] = 1
    variants: Annotated[int, Field(ge=0, le=MAX_VARIANTS)] = 0
    rerank: bool = True
    relevance: bool = False
    min_confidence: Share = 0.0
    check: bool = True


class Transfer(TransferOptions):
    stream: bool = Field(
        False, description="Answer with a line of JSON for each passage, as it is done"
    )
    text: Text | Annotated[list[Text], Field(max_length=MOST_TEXTS)]


class CheckRequest(Strict):
    source: Annotated[str, Field(max_length=MOST_CHARACTERS)]
    rewrite: Annotated[str, Field(max_length=MOST_CHARACTERS)]
    to: StyleName


class CheckAnswer(BaseModel):
    passed: bool
    confidence: float | None
    problems: list[Problem]


class Explain(_Rewriting):
    text: Text
    to: StyleName | None = Field(None, description="Default: each of the other styles")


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
    variants: list[str] | None = Field(None, description="If they were asked for")


class ExplanationAnswer(BaseModel):
    sentences: list[ExplainedSentence]


class Styles(BaseModel):
    styles: list[str]
