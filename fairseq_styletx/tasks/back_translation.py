"""SE-DAE's iterative back-translation (Li et al., Sections III-B and IV)."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.scoring.candidates import (
    Attempt,
    Scorer,
    StyleProbability,
    WeightedSum,
)
from fairseq_styletx.scoring.distance import Closeness, WordMoversDistance
from fairseq_styletx.tasks.refinement import Offer, RefinementConfig, RefinementTask
from fairseq_styletx.tasks.style_noise import StyleNoiseConfig, StyleNoiseTask


@dataclass
class BackTranslationConfig(RefinementConfig, StyleNoiseConfig):
    distance_weight: float = option(1.0, "weight of word mover's distance in a candidate's score")


@register_task("style_back_translation", dataclass=BackTranslationConfig)
class BackTranslationTask(RefinementTask, StyleNoiseTask):
    """The model learns to turn its own rewrites, polluted with style words, back."""

    @cached_property
    def scorer(self) -> Scorer:
        """Eq. 9."""
        style = StyleProbability(self.classifier)
        closeness = Closeness(WordMoversDistance(self.word_vectors))
        return WeightedSum([(1.0, style), (self.cfg.distance_weight, closeness)])

    def offer(self, sources: list[list[int]], styles: list[int]) -> list[Offer]:
        outputs, group = self.rewrite_greedily(sources, styles), self.corpus.vocabulary.group
        scores = self.scorer(list(map(Attempt, map(group, sources), map(group, outputs), styles)))
        return list(zip(outputs, scores.tolist(), strict=True))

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
