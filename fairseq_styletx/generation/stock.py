"""The generator in the shape that `fairseq-generate` and `fairseq-interactive` expect."""

from dataclasses import dataclass
from typing import Any

import torch

from fairseq_styletx.data.datasets import Batch, unpad_sentences
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.generation.generator import Generator


@dataclass(frozen=True)
class StockGenerator:
    generator: Generator
    target_style: int
    eos = EOS

    def generate(
        self, models: object, sample: Batch, **unused: object
    ) -> list[list[dict[str, Any]]]:
        sources = unpad_sentences(sample["net_input"]["src_tokens"])
        return [
            [
                {
                    "tokens": torch.tensor([*hypothesis.tokens, EOS]),
                    "score": hypothesis.log_prob / len(hypothesis.log_probs),
                    "positional_scores": torch.tensor(hypothesis.log_probs),
                    "alignment": None,
                }
                for hypothesis in hypotheses
            ]
            for hypotheses in self.generator.rewrite(sources, [self.target_style] * len(sources))
        ]
