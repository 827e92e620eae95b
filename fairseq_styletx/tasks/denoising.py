"""Restoring corrupted sentences (Li et al., Eq. 4)."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.noise.words import DropWords, Noise, ShuffleWords
from fairseq_styletx.tasks.parts.style_noise import StyleNoiseConfig, style_noise
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask
from fairseq_styletx.text.styles import random_other_style


@dataclass
class DenoisingConfig(TrainingConfig, StyleNoiseConfig):
    word_drop: float = option(0.1, "chance that a word is dropped")
    word_shuffle: int = option(3, "how many places a word may move")


@register_task("style_denoising", dataclass=DenoisingConfig)
class StyleDenoisingTask(TrainingTask):
    """Style noise comes from another style than the sentence's, as an input's words will."""

    @cached_property
    def noises(self) -> list[Noise]:
        return [
            style_noise(self.cfg, self.corpus, self.train_split),
            DropWords(self.cfg.word_drop),
            ShuffleWords(self.cfg.word_shuffle),
        ]

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        count = len(self.corpus.styles)
        pairs = []
        for words, target, style, _ in self.real_pairs(self.train_split, indices):
            foreign = random_other_style(style, count, rng)
            for noise in self.noises:
                words = noise(words, foreign, rng)
            pairs.append(Pair(words, target, style))
        return pairs
