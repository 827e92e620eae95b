"""SE-DAE's iterative back-translation (Li et al., Sections III-B and IV)."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from fairseq.tasks import register_task

from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.scoring.candidates import Scorer, StyleProbability, WeightedSum
from fairseq_styletx.tasks.refinement import RefinementConfig, RefinementTask
from fairseq_styletx.tasks.style_noise import StyleNoiseConfig, StyleNoiseTask


@dataclass
class BackTranslationConfig(RefinementConfig, StyleNoiseConfig):
    pass


@register_task("style_back_translation", dataclass=BackTranslationConfig)
class BackTranslationTask(RefinementTask, StyleNoiseTask):
    """The model learns to turn its own rewrites, polluted with style words, back."""

    @cached_property
    def scorer(self) -> Scorer:
        """Eq. 9."""
        style = StyleProbability(self.classifier)
        return WeightedSum([(1.0, style), (self.cfg.distance_weight, self.closeness)])

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        split, group = self.train_split, self.corpus.vocabulary.group
        return [
            Pair(
                source=self.style_noise(group(winner.tokens), winner.style, rng),
                target=split[winner.sentence],
                style=split.style(winner.sentence),
            )
            for winner in self.winners(indices, epoch)
        ]
