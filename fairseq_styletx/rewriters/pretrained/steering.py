"""A style's counted words as costs in search, and as features of its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.pipeline.protocols import Attempt, Request
from fairseq_styletx.rewriters.pretrained.judging import changed_words
from fairseq_styletx.storage.steering import Steering
from fairseq_styletx.text.alignment import word_spans
from fairseq_styletx.text.edits import Span


@dataclass(frozen=True)
class Steerer:
    """More `push` makes the marked words dearer, and edits cheaper."""

    styles: Mapping[str, Steering] = field(default_factory=dict)
    push: float = 1.0

    def edit_cost(self, request: Request) -> float:
        return self.styles.get(request.style, Steering()).edit_cost / max(self.push, 1)

    def _marked(self, text: str, style: str) -> dict[Span, float]:
        if style not in self.styles:
            return {}
        words = self.styles[style].words
        costs = {(a, b): words.get(text[a:b].casefold()) for a, b in word_spans(text)}
        return {span: self.push * cost for span, cost in costs.items() if cost}

    def objection(self, text: str, style: str) -> float:
        return sum(self._marked(text, style).values())

    def token_costs(self, request: Request, prompts: Prompts) -> dict[int, float]:
        """A word's cost falls on its first token, after which the model could only misspell it."""
        marked = self._marked(request.text, request.style)
        if not marked:
            return {}
        tokens = list(zip(prompts.tokens(request.text), prompts.spans(request.text), strict=True))
        return {
            next((token for token, (_, last) in tokens if last > start), -1): cost
            for (start, end), cost in marked.items()
            if not any(start < last and first < end for first, last in request.kept)
        }

    def __call__(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        return {
            "marked": [-self.objection(c.text, r.style) for r, c in attempts],
            "edit_cost": [-self.edit_cost(r) * changed_words(r, c) for r, c in attempts],
        }
