"""The base of the tasks whose pairs carry their target words' relevance."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.datasets import RealPairs
from fairseq_styletx.scoring.relevance import calibrate_scale, squash
from fairseq_styletx.scoring.relevance_store import StoredRelevance, stored_relevance
from fairseq_styletx.tasks.ranks import rank
from fairseq_styletx.tasks.training import TrainingConfig, TrainingTask

logger = logging.getLogger(__name__)


@dataclass
class RelevanceConfig(TrainingConfig):
    relevance_scale: float = option(0.0, "η in λ = tanh(η|r|) (0: calibrate it from the corpus)")
    relevance_threshold: float = option(0.3, "ε: a word with a lower λ has no style")


class RelevanceTask(TrainingTask):
    def stored_relevance(self, split: Split) -> StoredRelevance:
        return stored_relevance(self.classifier, Path(self.cfg.classifier), split, rank() == 0)

    @cached_property
    def train_relevance(self) -> StoredRelevance:
        return self.stored_relevance(self.train_split)

    @cached_property
    def relevance_scale(self) -> float:
        split = self.train_split
        scale = self.cfg.relevance_scale or calibrate_scale(
            [self.train_relevance.of(index, split.lengths[index]) for index in split.survey]
        )
        logger.info(f"relevance scale: {scale:.4f}")
        return scale

    def squash(self, relevance: Tensor) -> Tensor:
        return squash(relevance, self.relevance_scale, self.cfg.relevance_threshold)

    def real_pairs(self, split: Split, indices: ArrayLike) -> RealPairs:
        stored = self.train_relevance if split is self.train_split else self.stored_relevance(split)
        return RealPairs(split, np.asarray(indices), stored.of)
