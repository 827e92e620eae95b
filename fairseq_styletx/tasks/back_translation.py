"""Iterative back-translation with refinement (Li et al., Sections III-B and IV)."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from fairseq.tasks import register_task
from omegaconf import II

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.pool import Candidate, Pool
from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.data.styles import other_style
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.scoring.candidates import (
    Attempt,
    Closeness,
    Scorer,
    StyleProbability,
    WeightedSum,
)
from fairseq_styletx.scoring.distance import WordMoversDistance
from fairseq_styletx.scoring.word_vectors import count_word_vectors
from fairseq_styletx.tasks.style_noise import StyleNoiseConfig, StyleNoiseTask
from fairseq_styletx.tasks.validation import count_rewrites, summarise

logger = logging.getLogger(__name__)

# The pool's quality is logged from about this many of a round's pairs.
LOGGED_PAIRS = 5000


@dataclass
class BackTranslationConfig(StyleNoiseConfig):
    no_refinement: bool = option(False, "train on each epoch's own rewrites, not the best so far")
    distance_weight: float = option(1.0, "weight of word mover's distance in a candidate's score")
    candidates: int = option(1, "rewrites of a sentence that each epoch offers the pool (a beam)")
    save_dir: str = II("checkpoint.save_dir")


@register_task("style_back_translation", dataclass=BackTranslationConfig)
class BackTranslationTask(StyleNoiseTask):
    """Each epoch, the model rewrites real sentences and learns to turn the rewrites back."""

    pool: Pool | None = None

    @cached_property
    def scorer(self) -> Scorer:
        """Li et al., Eq. 9."""
        closeness = Closeness(WordMoversDistance(count_word_vectors(self.train_split)))
        style = StyleProbability(self.classifier)
        return WeightedSum([(1.0, style), (self.cfg.distance_weight, closeness)])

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

    def winners(self, indices: list[int], epoch: int) -> list[Candidate]:
        """The rewrite of each sentence to train on. A resumed epoch gets the ones it had."""
        if self.pool is None:
            self.pool = Pool(Path(self.cfg.save_dir) / "pool")
            has_checkpoint = any(Path(self.cfg.save_dir).glob("checkpoint*.pt"))
            self.pool.discard_rounds(first=epoch + 1 if has_checkpoint else 1)
            self.pool.restore(before_round=epoch)
        saved = self.pool.load_round(epoch)
        candidates = saved or self.propose(indices, epoch)
        winners = candidates if self.cfg.no_refinement else self.pool.refine(candidates)
        if not saved:
            self.pool.save_round(epoch, winners)
        if self.cfg.classifier:
            self.log_quality(winners, epoch)
        return winners

    def propose(self, indices: list[int], epoch: int) -> list[Candidate]:
        """Rewrite each sentence into another style, and score the rewrites if refining."""
        split, group = self.train_split, self.corpus.vocabulary.group
        rng, count = Random(f"styles {self.cfg.seed} {epoch}"), len(self.corpus.styles)
        sources = [split[index] for index in indices]
        styles = [other_style(split.style(i), count, rng.randrange(count - 1)) for i in indices]
        beam = 1 if self.cfg.no_refinement else self.cfg.candidates
        generator = Generator(self.model, beam, self.cfg.shortlist_size)
        rewrites = generator.rewrite([token_ids(source) for source in sources], styles)
        owners, attempts = [], []
        for index, source, style, hypotheses in zip(
            indices, sources, styles, rewrites, strict=True
        ):
            owners += [index] * len(hypotheses)
            attempts += [Attempt(source, group(h.tokens), style) for h in hypotheses]
        scores = [0.0] * len(attempts) if self.cfg.no_refinement else self.scorer(attempts).tolist()
        return [
            Candidate(owner, attempt.style, token_ids(attempt.output), score)
            for owner, attempt, score in zip(owners, attempts, scores, strict=True)
        ]

    def log_quality(self, winners: list[Candidate], epoch: int) -> None:
        shown = winners[:: max(1, len(winners) // LOGGED_PAIRS)]
        counts = count_rewrites(
            self.classifier,
            [token_ids(self.train_split[winner.sentence]) for winner in shown],
            [winner.tokens for winner in shown],
            [winner.style for winner in shown],
        )
        logger.info(
            "pool " + json.dumps({"epoch": epoch, "pairs": len(winners), **summarise(counts)})
        )
