"""Beam search that pays only for plausible rewrites, and reads each one's verdict on the way.

transformers' own search reads the prompt once for every row of the beam, keeps the beam full
however sure the model is, and would leave each rewrite to be read again for its verdict.
"""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, NamedTuple

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.rewriters.pretrained.copying import START, source_pairs
from fairseq_styletx.rewriters.pretrained.network import Network

# A rewrite may have this many tokens for each of the source's, and this many more.
LENGTH_RATIO, LENGTH_MARGIN = 2, 24
# So that a greedy search with costs has tokens to turn to.
FEWEST_CHOICES = 12


class Task(NamedTuple):
    """`limit` is the most tokens of a rewrite."""

    prompt: list[int]
    limit: int
    source: Sequence[int] = ()
    copy_weight: float = 0.0
    edit_cost: float = 0.0
    token_costs: Mapping[int, float] = MappingProxyType({})
    pair_costs: Mapping[tuple[int, int], float] = MappingProxyType({})

    @classmethod
    def of(cls, prompt: list[int], source: Sequence[int], **costs: Any) -> "Task":
        return cls(prompt, LENGTH_RATIO * len(source) + LENGTH_MARGIN, source, **costs)


@dataclass(eq=False)
class Continuation:
    """`row` is its place in the decoder, and `unread` what the network has yet to be given."""

    row: int
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)
    score: float = 0.0
    unread: list[int] = field(default_factory=list)
    has_ended: bool = False
    log_odds: float | None = None


def beam_search(
    model: Network,
    tasks: Sequence[Task],
    beam: int,
    margin: float = math.inf,
    asks: bool = True,
) -> list[list[Continuation]]:
    """For each task, up to `beam` rewrites that end within its limit, the best first.

    A score is the log-probability, plus `copy_weight` times that of the copied tokens, less
    `edit_cost` for each other token, and less any `token_costs` and `pair_costs`. A hypothesis is
    given up when it falls `margin` below the best. Unless it `asks`, no verdict is read.
    """
    # One more than the beam, since the likeliest may be a copy, and lose its place.
    count = beam + 1 if asks else max(beam + 1, FEWEST_CHOICES)
    decoder = model.decoder([t.prompt for t in tasks], [t.source for t in tasks], count)
    closing = [model.prompts.end, *model.prompts.question] * asks
    beams = [[Continuation(row)] for row in range(len(tasks))]
    while True:
        choices = decoder.choices()
        for number, task in enumerate(tasks):
            grown = []
            for old in beams[number]:
                if old.has_ended:
                    if asks and not old.unread and old.log_odds is None:
                        old.log_odds = choices[old.row].log_odds
                    grown.append(old)
                else:
                    grown += _extensions(
                        old, choices[old.row].log_probs, task, model.prompts, closing
                    )
            beams[number] = _best(grown, beam, margin)
        live = [hypothesis for found in beams for hypothesis in found if hypothesis.unread]
        if not live:
            return beams
        decoder.advance([h.row for h in live], [h.unread.pop(0) for h in live])
        for row, hypothesis in enumerate(live):
            hypothesis.row = row


def _extensions(
    old: Continuation,
    options: Iterable[tuple[int, float]],
    task: Task,
    prompts: Prompts,
    closing: list[int],
) -> Iterator[Continuation]:
    last = old.tokens[-1] if old.tokens else START
    pairs = source_pairs(task.source)
    for token, log_prob in options:
        is_copy = (last, token) in pairs
        ends_alike = token == prompts.end and last in task.source[-1:]
        score = old.score + log_prob * (1 + task.copy_weight * is_copy)
        score -= task.edit_cost * (not (is_copy or ends_alike))
        score -= task.token_costs.get(token, 0.0) + task.pair_costs.get((last, token), 0.0)
        log_probs = [*old.log_probs, log_prob]
        if token == prompts.end:
            yield Continuation(old.row, old.tokens, log_probs, score, [*closing], has_ended=True)
        elif len(old.tokens) < task.limit:
            yield Continuation(old.row, [*old.tokens, token], log_probs, score, [token])


def _best(hypotheses: Sequence[Continuation], count: int, margin: float) -> list[Continuation]:
    best = heapq.nlargest(count, hypotheses, key=lambda hypothesis: hypothesis.score)
    return [hypothesis for hypothesis in best if hypothesis.score >= best[0].score - margin]
