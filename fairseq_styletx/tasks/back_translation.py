"""SE-DAE's iterative back-translation (Li et al., Sections III-B and IV)."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.noise.words import Noise
from fairseq_styletx.rewriters.small.scoring.candidates import StyleProbability, WordAttempt
from fairseq_styletx.rewriters.small.scoring.distance import Closeness, WordMoversDistance
from fairseq_styletx.tasks.parts.refinement import Offer, Refinement
from fairseq_styletx.tasks.parts.rounds import RoundsConfig
from fairseq_styletx.tasks.parts.style_noise import StyleNoiseConfig, style_noise
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask


@dataclass
class BackTranslationConfig(TrainingConfig, StyleNoiseConfig, RoundsConfig):
    distance_weight: float = option(1.0, "weight of word mover's distance in a candidate's score")


@register_task("style_back_translation", dataclass=BackTranslationConfig)
class BackTranslationTask(TrainingTask):
    """The model learns to turn its own rewrites, polluted with style words, back."""

    @cached_property
    def style_noise(self) -> Noise:
        return style_noise(self.cfg, self.corpus, self.train_split)

    def offer(self, sources: list[list[int]], styles: list[int]) -> list[Offer]:
        """The greedy rewrites, scored by Eq. 9 if there is a pool to compare them in."""
        outputs, group = self.rewrite_greedily(sources, styles), self.corpus.vocabulary.group
        if self.cfg.no_refinement:
            return [(tokens, 0.0) for tokens in outputs]
        attempts = list(map(WordAttempt, map(group, sources), map(group, outputs), styles))
        scores = StyleProbability(self.classifier)(attempts).astype(float)
        if weight := self.cfg.distance_weight:
            scores += weight * Closeness(WordMoversDistance(self.word_vectors))(attempts)
        return list(zip(outputs, scores.tolist(), strict=True))

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        split, group = self.train_split, self.corpus.vocabulary.group
        return [
            Pair(
                source=self.style_noise(group(winner.tokens), winner.style, rng),
                target=split[winner.sentence],
                style=split.style(winner.sentence),
            )
            for winner in Refinement(self, self.offer).winners(indices, epoch)
        ]
