"""The pipeline in the shape that `fairseq-generate` and `fairseq-interactive` expect."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch

from fairseq_styletx.data.datasets import Batch, unpad_sentences
from fairseq_styletx.data.sentence import Sentence
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.generation.results import SentenceResult, to_json
from fairseq_styletx.generation.texts import TextRewriter


@dataclass
class TypedLines:
    """fairseq-interactive does not tell a generator which lines a batch holds; this does."""

    count: int = 0
    waiting: defaultdict[tuple[int, ...], deque[int]] = field(
        default_factory=lambda: defaultdict(deque)
    )

    def add(self, sentences: Sequence[Sentence]) -> None:
        self.waiting.clear()
        for sentence in sentences:
            self.waiting[tuple(sentence.ids)].append(self.count)
            self.count += 1

    def take(self, tokens: Sequence[int]) -> int:
        return self.waiting[tuple(tokens)].popleft()


@dataclass(frozen=True)
class StockGenerator:
    rewriter: TextRewriter
    typed_lines: TypedLines
    print_relevance: bool
    details: Path | None
    eos = EOS

    def generate(
        self, models: object, sample: Batch, **unused: object
    ) -> list[list[dict[str, Any]]]:
        sources = unpad_sentences(sample["net_input"]["src_tokens"])
        ids = sample["id"].tolist() if "id" in sample else list(map(self.typed_lines.take, sources))
        sentences = list(map(self.rewriter.pipeline.vocabulary.sentence, sources))
        outcomes = self.rewriter.run(sentences)
        for number, outcome in zip(ids, outcomes, strict=True):
            if outcome.status == "not_moved":
                print(f"F-{number}\tnot_moved")

        if self.rewriter.with_relevance:
            results = self.rewriter.describe(sentences, outcomes, [0] * len(sentences))
            for number, result in zip(ids, results, strict=True):
                self._report(number, result)
        return [
            [
                {
                    "tokens": torch.from_numpy(np.array([*hypothesis.tokens, EOS])),
                    "score": score,
                    "positional_scores": torch.from_numpy(
                        np.array(hypothesis.log_probs, np.float32)
                    ),
                    "alignment": None,
                }
                for hypothesis, score in outcome.ranking[: self.rewriter.nbest]
            ]
            for outcome in outcomes
        ]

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
