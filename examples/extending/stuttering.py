"""A noise, and a task that uses it."""

from dataclasses import dataclass
from functools import cached_property

from fairseq.tasks import register_task

from fairseq_styletx.extending import DenoisingConfig, StyleDenoisingTask, option


@dataclass(frozen=True)
class RepeatWords:
    probability: float

    def __call__(self, words, style, rng):
        return [word for word in words for _ in range(1 + (rng.random() < self.probability))]


@dataclass
class StutteringConfig(DenoisingConfig):
    word_repeat: float = option(0.1, "chance that a word is said twice")


@register_task("stuttering", dataclass=StutteringConfig)
class StutteringTask(StyleDenoisingTask):
    @cached_property
    def noises(self):
        return [*super().noises, RepeatWords(self.cfg.word_repeat)]
