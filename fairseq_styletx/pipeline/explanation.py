"""Which words give a sentence and its rewrites their styles (Zhou et al., Figure 3)."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from fairseq_styletx.pipeline.pages import render

# The relevance, in nats, at which a word is drawn at three quarters of full heat.
WARM = 3.0
FOR, AGAINST = (240, 110, 40), (70, 140, 230)


@dataclass(frozen=True)
class ExplainedWord:
    """`relevance` is what the word adds to the classifier's log-odds of its line's style."""

    text: str
    start: int
    relevance: float

    @property
    def colour(self) -> tuple[int, ...]:
        heat = math.tanh(abs(self.relevance) / WARM)
        return tuple(round(255 - heat * (255 - c)) for c in (AGAINST, FOR)[self.relevance > 0])


@dataclass(frozen=True)
class ExplainedLine:
    """A sentence, to which the classifier gives `style` with `probability`."""

    text: str
    style: str
    probability: float
    words: list[ExplainedWord]

    @property
    def parts(self) -> list[tuple[str, ExplainedWord | None]]:
        """The whole text, as its words and what lies between them."""
        parts: list[tuple[str, ExplainedWord | None]] = []
        done = 0
        for word in self.words:
            parts += [(self.text[done : word.start], None), (word.text, word)]
            done = word.start + len(word.text)
        return [*parts, (self.text[done:], None)]


@dataclass(frozen=True)
class ExplainedSentence:
    source: ExplainedLine
    rewrites: list[ExplainedLine]


@dataclass(frozen=True)
class Explanation:
    sentences: Sequence[ExplainedSentence]

    def as_text(self, colour: bool = False) -> str:
        """For a terminal. Without colour, a word that matters is followed by its relevance."""

        def draw(text: str, word: ExplainedWord | None) -> str:
            text = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
            if word and colour:
                return f"\x1b[30;48;2;{';'.join(map(str, word.colour))}m{text}\x1b[0m"
            return f"{text}[{word.relevance:+.1f}]" if word and abs(word.relevance) >= 1 else text

        groups = [[sentence.source, *sentence.rewrites] for sentence in self.sentences]
        width = max((len(line.style) for group in groups for line in group), default=0)
        return "\n\n".join(
            "\n".join(
                f"{'->' if number else '  '} {line.style:{width}} {line.probability:4.0%}  "
                + "".join(draw(*part) for part in line.parts)
                for number, line in enumerate(group)
            )
            for group in groups
        )

    def as_dict(self) -> dict[str, Any]:
        return {"sentences": list(map(asdict, self.sentences))}

    def as_html(self) -> str:
        """A page that needs no other file."""
        return render("explanation.html", sentences=self.sentences)

    def __str__(self) -> str:
        return self.as_text()

    def _repr_html_(self) -> str:
        return render("heat_map.html", sentences=self.sentences)
