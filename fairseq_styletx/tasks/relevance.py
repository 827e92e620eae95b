"""The base of the tasks whose pairs carry their target words' relevance."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.scoring.relevance import calibrate_scale, squash
from fairseq_styletx.scoring.relevance_store import stored_relevance
from fairseq_styletx.tasks.training import TrainingConfig, TrainingTask

logger = logging.getLogger(__name__)


@dataclass
class RelevanceConfig(TrainingConfig):
    relevance_scale: float = option(0.0, "η in λ = tanh(η|r|) (0: calibrate it from the corpus)")
    relevance_threshold: float = option(0.3, "ε: a word with a lower λ has no style")


class RelevanceTask(TrainingTask):
    @cached_property
    def train_relevance(self) -> list[np.ndarray]:
        return stored_relevance(self.classifier, Path(self.cfg.classifier), self.train_split)

    @cached_property
    def relevance_scale(self) -> float:
        scale = self.cfg.relevance_scale or calibrate_scale(self.train_relevance)
        logger.info(f"relevance scale: {scale:.4f}")
        return scale

    def squash(self, relevance: Tensor) -> Tensor:
        return squash(relevance, self.relevance_scale, self.cfg.relevance_threshold)

    def real_pairs(self, split: Split, indices: list[int]) -> list[Pair]:
        if split is self.train_split:
            relevance = self.train_relevance
        else:
            relevance = stored_relevance(self.classifier, Path(self.cfg.classifier), split)
        return [
            pair._replace(relevance=relevance[index])
            for pair, index in zip(super().real_pairs(split, indices), indices, strict=True)
        ]
