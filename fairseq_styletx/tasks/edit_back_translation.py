"""The default recipe's second stage: back-translation both ways."""

from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np
from fairseq.tasks import register_task

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET
from fairseq_styletx.pipeline.protocols import LOG_PROB, Attempt
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.tasks.parts.edit_noise import EditNoise, EditNoiseConfig
from fairseq_styletx.tasks.parts.refinement import Offer, Refinement
from fairseq_styletx.tasks.parts.rounds import RoundsConfig
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask


@dataclass
class EditBackTranslationConfig(TrainingConfig, EditNoiseConfig, RoundsConfig):
    candidates: int = option(8, "beam from which each epoch's rewrite of a sentence is chosen")
    repeats: int = option(1, "times that an epoch shows each pair")
    forward_share: float = option(
        0.5, "the most fluent share of the rewrites also serve as targets"
    )


@register_task("edit_back_translation", dataclass=EditBackTranslationConfig)
class EditBackTranslationTask(TrainingTask):
    """Real sentences as targets teach fluency; rewrites as targets teach what reranking knows.

    A sentence whose rewrite missed its style is trained on with span noise instead.
    """

    has_relevance = True

    @cached_property
    def noise(self) -> EditNoise:
        return EditNoise(self)

    def offer(self, sources: list[list[int]], styles: list[int]) -> list[Offer]:
        """The reranked beam's best. The model's own score helps here but cannot enter the pool."""
        cfg, rewriter, names = self.cfg, SmallRewriter(self.networks), self.corpus.styles
        rerank = not cfg.no_rerank
        options = RewriteOptions(
            NOT_THE_TARGET, cfg.strength, rerank=rerank, beam=cfg.candidates if rerank else 1
        )
        pipeline, tokens = rewriter.pipeline(options), rewriter.tokens
        requests = [
            tokens.request(pipeline, self.corpus.vocabulary.sentence(source), names[style])
            for source, style in zip(sources, styles, strict=True)
        ]
        offers = []
        for request, ([best, *_], _) in zip(requests, pipeline.run(requests), strict=True):
            own = rewriter.trust * best.features.get(LOG_PROB, 0.0)
            offers.append(
                (tokens.hypothesis(Attempt(request, best)).tokens, (best.score or 0.0) - own)
            )
        return offers

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        winners = Refinement(self, self.offer).winners(indices, epoch)
        rewrites = [self.corpus.vocabulary.group(winner.tokens) for winner in winners]
        verdicts = (
            self.classifier.log_probs([winner.tokens for winner in winners]).argmax(1).tolist()
        )
        relevance = word_relevance(self.classifier, rewrites, [winner.style for winner in winners])
        reals = list(self.real_pairs(self.train_split, [winner.sentence for winner in winners]))
        in_style = [place for place, w in enumerate(winners) if verdicts[place] == w.style]
        pairs = [
            real._replace(source=rewrite) if verdict == winner.style else self.noise(real, rng)
            for real, rewrite, verdict, winner in zip(
                reals, rewrites, verdicts, winners, strict=True
            )
        ]
        forward = [
            Pair(reals[p].target, rewrites[p], winners[p].style, relevance[p]) for p in in_style
        ]
        pairs += self.most_fluent(forward, [reals[place].style for place in in_style])
        return pairs * self.cfg.repeats

    def most_fluent(self, pairs: list[Pair], source_styles: list[int]) -> list[Pair]:
        """Of each style, the rewrites that lose the least fluency per token."""

        def fluency(sentences: list[Words], styles: list[int]) -> np.ndarray:
            tokens = list(map(token_ids, sentences))
            log_probs = self.language_model.log_probs(tokens, styles, self.cfg.fluency_words)
            return log_probs.numpy() / [len(sentence) + 1 for sentence in tokens]

        gains = fluency([pair.target for pair in pairs], [pair.style for pair in pairs])
        gains -= fluency([pair.source for pair in pairs], source_styles)
        chosen = []
        for style in range(len(self.corpus.styles)):
            ranked = [pairs[place] for place in np.argsort(-gains) if pairs[place].style == style]
            chosen += ranked[: round(self.cfg.forward_share * len(ranked))]
        return chosen
