"""What `StyleTransfer` asks of a kind of model."""

from typing import Protocol

from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.storage.style import Style


class Rewriter(Protocol):
    @property
    def styles(self) -> list[str]: ...

    @property
    def is_slow(self) -> bool:
        """Whether a text takes a good part of a second or more."""

    @property
    def takes_any_style(self) -> bool:
        """Whether it follows a description or examples."""

    def prepare(self) -> None:
        """Load what only some styles need."""

    def goal(self, style: str) -> Style:
        """What one of its styles is."""

    def pipeline(self, options: RewriteOptions) -> Pipeline: ...

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        """Each word's relevance to `style`, or else to the likeliest that bears on `target`."""
