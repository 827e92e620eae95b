"""The pipeline in the shape that `fairseq-generate` and `fairseq-interactive` expect."""

import math
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fairseq_styletx.compat import is_stock_command
from fairseq_styletx.data.datasets import Batch, unpad_sentences
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Attempt, Request
from fairseq_styletx.pipeline.reranking import attempts_of
from fairseq_styletx.pipeline.results import SentenceResult, to_json
from fairseq_styletx.rewriters.small.generation.search import Hypothesis


@dataclass
class TypedLines:
    """fairseq-interactive does not tell a generator which lines a batch holds; this does."""

    count: int = 0
    waiting: defaultdict[tuple[int, ...], deque[int]] = field(
        default_factory=lambda: defaultdict(deque)
    )

    def add(self, lines: Iterable[Sequence[int]]) -> None:
        self.waiting.clear()
        for tokens in lines:
            self.waiting[tuple(tokens)].append(self.count)
            self.count += 1

    def take(self, tokens: Sequence[int]) -> int:
        return self.waiting[tuple(tokens)].popleft()


def _fields(hypothesis: Hypothesis, ranked_by: float | None) -> dict[str, Any]:
    """What nothing has scored is not a number, since 0 would claim a probability of 1."""
    log_probs = hypothesis.log_probs or [math.nan] * (len(hypothesis.tokens) + 1)
    return {
        "tokens": torch.from_numpy(np.array([*hypothesis.tokens, EOS])),
        "score": sum(log_probs) if ranked_by is None else ranked_by,
        "positional_scores": torch.from_numpy(np.array(log_probs, np.float32)),
        "alignment": None,
    }


@dataclass(frozen=True)
class CommandGenerator:
    """`request` and `hypotheses` lead from the task's tokens to text, and back."""

    pipeline: Pipeline
    request: Callable[[list[int]], Request]
    hypotheses: Callable[[Sequence[Attempt]], list[Hypothesis]]
    typed_lines: TypedLines
    print_relevance: bool = False
    details: Path | None = None
    eos = EOS

    def generate(
        self, models: object, sample: Batch, **unused: object
    ) -> list[list[dict[str, Any]]]:
        sources = unpad_sentences(sample["net_input"]["src_tokens"])
        ids = sample["id"].tolist() if "id" in sample else list(map(self.typed_lines.take, sources))
        requests = list(map(self.request, sources))
        outcomes = self.pipeline.run(requests)
        for number, outcome in zip(ids, outcomes, strict=True):
            if outcome.status == "not_moved" and is_stock_command():
                print(f"F-{number}\tnot_moved")

        if self.print_relevance or self.details:
            results = self.pipeline.describe(requests, outcomes, [0] * len(requests))
            for number, result in zip(ids, results, strict=True):
                self._report(number, result)
        shown = [outcome.ranking[: self.pipeline.options.nbest] for outcome in outcomes]
        found = iter(self.hypotheses(attempts_of(requests, shown)))
        return [[_fields(next(found), c.score) for c in ranking] for ranking in shown]

    def _report(self, number: int, result: SentenceResult) -> None:
        """fairseq prints fixed fields, so the rest goes on lines of our own or into a file."""
        if self.print_relevance:
            for rewrite in result.rewrites:
                print(
                    f"R-{number}\t" + " ".join(f"{value:.2f}" for value in rewrite.relevance or [])
                )
        if self.details:
            with self.details.open("a", encoding="utf-8") as stream:
                print(to_json({"id": number, **result.as_dict()}), file=stream)
