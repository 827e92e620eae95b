"""The default recipe's first stage: restoring sentences from relevance-guided noise."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from fairseq.tasks import register_task

from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.tasks.parts.edit_noise import EditNoise, EditNoiseConfig
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask


@dataclass
class EditDenoisingConfig(TrainingConfig, EditNoiseConfig):
    pass


@register_task("edit_denoising", dataclass=EditDenoisingConfig)
class EditDenoisingTask(TrainingTask):
    has_relevance = True

    @cached_property
    def noise(self) -> EditNoise:
        return EditNoise(self)

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        return [self.noise(pair, rng) for pair in self.real_pairs(self.train_split, indices)]
