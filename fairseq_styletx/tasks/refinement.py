"""The base of the tasks that train on the model's own best rewrites (Li et al., Section IV-A)."""

import json
import logging
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random

from omegaconf import II

from fairseq_styletx.compat import option
from fairseq_styletx.data.pool import Candidate, Pool
from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.data.styles import random_other_style
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.scoring.candidates import (
    Attempt,
    Closeness,
    Scorer,
)
from fairseq_styletx.scoring.distance import WordMoversDistance
from fairseq_styletx.tasks.training import TrainingConfig, TrainingTask
from fairseq_styletx.tasks.validation import count_rewrites, summarise

logger = logging.getLogger(__name__)

# The pool's quality is logged from about this many of a round's pairs.
LOGGED_PAIRS = 5000


@dataclass
class RefinementConfig(TrainingConfig):
    no_refinement: bool = option(False, "train on each epoch's own rewrites, not the best so far")
    distance_weight: float = option(1.0, "weight of word mover's distance in a candidate's score")
    candidates: int = option(1, "rewrites of a sentence that each epoch offers the pool (a beam)")
    save_dir: str = II("checkpoint.save_dir")


class RefinementTask(TrainingTask):
    pool: Pool | None = None

    @cached_property
    def scorer(self) -> Scorer:
        """Must not change during training, or scores from different epochs would not compare."""
        raise NotImplementedError

    @cached_property
    def closeness(self) -> Scorer:
        return Closeness(WordMoversDistance(self.word_vectors))

    def rewrite(self, sources: list[list[int]], styles: list[int]) -> list[list[list[int]]]:
        """The rewrites of each source that this epoch offers the pool."""
        beam = 1 if self.cfg.no_refinement else self.cfg.candidates
        beams = Generator(self.model, beam, self.cfg.shortlist_size).rewrite(sources, styles)
        return [[hypothesis.tokens for hypothesis in hypotheses] for hypotheses in beams]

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
        styles = [random_other_style(split.style(i), count, rng) for i in indices]
        rewrites = self.rewrite([token_ids(source) for source in sources], styles)
        owners, attempts = [], []
        for index, source, style, outputs in zip(indices, sources, styles, rewrites, strict=True):
            owners += [index] * len(outputs)
            attempts += [Attempt(source, group(tokens), style) for tokens in outputs]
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
