"""What writes pairs for a model to learn from: a chat model, or else the ready model."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import DEFAULT_ENCODING
from fairseq_styletx.pipeline.goals import names_a_file, own_style, refuse_misspelling
from fairseq_styletx.rewriters.chat.choice import ChatChoice
from fairseq_styletx.storage.style import Style, ready_styles
from fairseq_styletx.text.styles import style_name


@dataclass(frozen=True)
class PairWriter:
    to: str
    chat: ChatChoice | None = None
    examples: Path | None = None
    encoding: str = DEFAULT_ENCODING

    @classmethod
    def of(
        cls, to: str | None, chat: ChatChoice | None, examples: str | Path | None, encoding: str
    ) -> "PairWriter | None":
        """From the flags' values, which may name none."""
        if to is not None:
            return cls(to, chat, Path(examples) if examples else None, encoding)
        if chat or examples:
            raise InputError("--llm and --examples are for writing pairs; give their style as --to")
        return None

    @cached_property
    def style(self) -> Style:
        if not (self.examples or names_a_file(self.to)):
            if not (ready := ready_styles().get(style_name(self.to))):
                refuse_misspelling(self.to, list(ready_styles()))
            elif not self.chat:
                return ready
        return own_style(self.to, self.examples, self.encoding)

    @property
    def name(self) -> str:
        return self.chat.name if self.chat else "the ready model"

    @property
    def arguments(self) -> list[str]:
        """The same from any working folder."""
        flags = [f"--to={Path(self.to).resolve() if names_a_file(self.to) else self.to}"]
        flags += [f"--examples={self.examples.resolve()}"] if self.examples else []
        return [*(self.chat.arguments if self.chat else ()), *flags]
