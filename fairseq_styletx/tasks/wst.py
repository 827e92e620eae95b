"""WST's two stages (Zhou et al., Sections 3.1 and 3.2)."""

import logging
from dataclasses import dataclass
from random import Random
from typing import Any

from fairseq import checkpoint_utils
from fairseq.logging.meters import MetersDict
from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.noise.words import ReplaceWords
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.tasks.parts.relevance import RelevanceConfig
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask
from fairseq_styletx.tasks.parts.validation import collapse

logger = logging.getLogger(__name__)


@dataclass
class WstTransferConfig(TrainingConfig, RelevanceConfig):
    pass


@dataclass
class WstReconstructionConfig(TrainingConfig, RelevanceConfig):
    word_replace: float = option(0.1, "chance that a word is replaced by a random one")


@register_task("wst_reconstruction", dataclass=WstReconstructionConfig)
class WstReconstructionTask(TrainingTask):
    has_relevance = True

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        pairs = list(self.real_pairs(self.train_split, indices))
        noise = ReplaceWords(
            [word for pair in pairs for word in pair.target], self.cfg.word_replace
        )
        return [pair._replace(source=noise(pair.source, pair.style, rng)) for pair in pairs]


@register_task("wst_transfer", dataclass=WstTransferConfig)
class WstTransferTask(TrainingTask):
    """Plain sentences: the criterion draws their target styles and generates."""

    has_relevance = True

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        return list(self.real_pairs(self.train_split, indices))

    def post_validate(
        self, model: EncoderDecoder, stats: dict[str, Any], meters: MetersDict
    ) -> None:
        """A collapsed model can score well on style alone, and must not become the best."""
        if symptom := collapse(meters):
            logger.warning(
                f"training has collapsed at update {stats['num_updates']}: {symptom}; "
                "checkpoint_best.pt stays the best model from before, if there is one"
            )
            # Later collapses score lower still, since fairseq lets a tie replace the best.
            stats["self_g2"] = -float(stats["num_updates"])
            if "best_self_g2" in stats:
                stats["best_self_g2"] = checkpoint_utils.save_checkpoint.best
