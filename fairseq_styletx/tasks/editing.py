"""The default recipe's two stages: relevance-guided denoising, then back-translation both ways."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.sentence import WordIds, Words, token_ids
from fairseq_styletx.data.span_noise import SpanNoise, SpanNoiseConfig
from fairseq_styletx.data.styles import random_other_style
from fairseq_styletx.generation.pipeline import NOT_THE_TARGET
from fairseq_styletx.scoring.candidates import Scorer, WeightedSum
from fairseq_styletx.scoring.relevance import word_relevance
from fairseq_styletx.tasks.refinement import RefinementConfig, RefinementTask
from fairseq_styletx.tasks.relevance import RelevanceConfig, RelevanceTask


@dataclass
class EditDenoisingConfig(RelevanceConfig, SpanNoiseConfig):
    span_threshold: float = option(0.5, "the λ from which a word belongs to a style span")


@register_task("edit_denoising", dataclass=EditDenoisingConfig)
class EditDenoisingTask(RelevanceTask):
    @cached_property
    def least_relevance(self) -> float:
        return math.atanh(self.cfg.span_threshold) / self.relevance_scale

    @cached_property
    def usual_style_words(self) -> set[tuple[int, WordIds]]:
        """The styles and words whose mean relevance passes the threshold.

        In any one sentence, max-pooling lets a strong style word hide the weaker ones.
        """
        excess: defaultdict[tuple[int, WordIds], float] = defaultdict(float)
        split, least = self.train_split, self.least_relevance
        for words, relevance, style in zip(
            split, self.train_relevance, split.styles.tolist(), strict=True
        ):
            for word, value in zip(words, relevance.tolist(), strict=True):
                excess[style, word] += value - least
        return {key for key, total in excess.items() if total > 0}

    def marks(self, pair: Pair) -> list[bool]:
        """Which of the target's words speak for its style."""
        least, usual = self.least_relevance, self.usual_style_words
        return [
            value >= least or (pair.style, word) in usual
            for word, value in zip(pair.target, np.asarray(pair.relevance).tolist(), strict=True)
        ]

    @cached_property
    def span_noise(self) -> SpanNoise:
        pairs = self.real_pairs(self.train_split, self.train_split.trainable.tolist())
        sentences = ((pair.target, self.marks(pair), pair.style) for pair in pairs)
        return SpanNoise(self.cfg, sentences, self.word_vectors)

    def noised(self, pair: Pair, rng: Random) -> Pair:
        count = len(self.corpus.styles)
        foreign = random_other_style(pair.style, count, rng)
        return pair._replace(source=self.span_noise(pair.target, self.marks(pair), foreign, rng))

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        return [self.noised(pair, rng) for pair in self.real_pairs(self.train_split, indices)]


@dataclass
class EditBackTranslationConfig(RefinementConfig, EditDenoisingConfig):
    candidates: int = option(8, "beam from which each epoch's rewrite of a sentence is chosen")
    forward_share: float = option(
        0.5, "the most fluent share of the rewrites also serve as targets"
    )


@register_task("edit_back_translation", dataclass=EditBackTranslationConfig)
class EditBackTranslationTask(RefinementTask, EditDenoisingTask):
    """Real sentences as targets teach fluency; rewrites as targets teach what reranking knows.

    A sentence whose rewrite missed its style is trained on with span noise instead.
    """

    @cached_property
    def scorer(self) -> Scorer:
        reranking = self.scorer_at(self.cfg.strength)
        return WeightedSum([(1.0, reranking), (self.cfg.distance_weight, self.closeness)])

    def rewrite(self, sources: list[list[int]], styles: list[int]) -> list[list[list[int]]]:
        """The reranked beam's best. The model's own score helps here but cannot enter the pool."""
        if self.cfg.no_refinement:
            return super().rewrite(sources, styles)
        pipeline = self.pipeline(self.cfg.candidates, self.cfg.strength)
        outcomes = pipeline.run(sources, styles, NOT_THE_TARGET)
        return [[outcome.ranking[0].hypothesis.tokens] for outcome in outcomes]

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        winners = self.winners(indices, epoch)
        rewrites = [self.corpus.vocabulary.group(winner.tokens) for winner in winners]
        verdicts = (
            self.classifier.log_probs([winner.tokens for winner in winners]).argmax(1).tolist()
        )
        relevance = word_relevance(self.classifier, rewrites, [winner.style for winner in winners])
        reals = self.real_pairs(self.train_split, [winner.sentence for winner in winners])
        in_style = [place for place, w in enumerate(winners) if verdicts[place] == w.style]
        pairs = [
            real._replace(source=rewrite) if verdict == winner.style else self.noised(real, rng)
            for real, rewrite, verdict, winner in zip(
                reals, rewrites, verdicts, winners, strict=True
            )
        ]
        forward = [
            Pair(reals[p].target, rewrites[p], winners[p].style, relevance[p]) for p in in_style
        ]
        return pairs + self.most_fluent(forward, [reals[place].style for place in in_style])

    def most_fluent(self, pairs: list[Pair], source_styles: list[int]) -> list[Pair]:
        """Of each style, the rewrites that lose the least fluency per token."""

        def fluency(sentences: list[Words], styles: list[int]) -> np.ndarray:
            tokens = list(map(token_ids, sentences))
            log_probs = self.language_model.log_probs(tokens, styles, self.cfg.shortlist_size)
            return log_probs.numpy() / [len(sentence) + 1 for sentence in tokens]

        gains = fluency([pair.target for pair in pairs], [pair.style for pair in pairs])
        gains -= fluency([pair.source for pair in pairs], source_styles)
        chosen = []
        for style in range(len(self.corpus.styles)):
            ranked = [pairs[place] for place in np.argsort(-gains) if pairs[place].style == style]
            chosen += ranked[: round(self.cfg.forward_share * len(ranked))]
        return chosen
