"""A task's part that gives its pairs their target words' relevance."""

import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Split
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.scoring.relevance import calibrate_scale, squash
from fairseq_styletx.rewriters.small.scoring.relevance_store import (
    StoredRelevance,
    stored_relevance,
)
from fairseq_styletx.tasks.parts.data_parallel import rank

logger = logging.getLogger(__name__)


@dataclass
class RelevanceConfig(FairseqDataclass):
    relevance_scale: float = option(0.0, "η in λ = tanh(η|r|) (0: calibrate it from the corpus)")
    relevance_threshold: float = option(0.3, "ε: a word with a lower λ has no style")


class Relevance:
    def __init__(self, cfg: RelevanceConfig, networks: Networks, train_split: Split) -> None:
        self.cfg, self.networks, self.train_split = cfg, networks, train_split
        self._stored: dict[str, StoredRelevance] = {}

    def of(self, split: Split) -> StoredRelevance:
        if split.name not in self._stored:
            classifier, path = self.networks.classifier, Path(self.networks.options.classifier)
            self._stored[split.name] = stored_relevance(classifier, path, split, rank() == 0)
        return self._stored[split.name]

    @cached_property
    def scale(self) -> float:
        split = self.train_split
        scale = self.cfg.relevance_scale or calibrate_scale(
            [self.of(split).of(index, split.lengths[index]) for index in split.for_statistics]
        )
        logger.info(f"relevance scale: {scale:.4f}")
        return scale

    def squash(self, relevance: Tensor) -> Tensor:
        return squash(relevance, self.scale, self.cfg.relevance_threshold)
