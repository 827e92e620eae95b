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
from fairseq_styletx.tasks.ranks import from_first, merged, rank, shard
from fairseq_styletx.tasks.training import TrainingConfig, TrainingTask
from fairseq_styletx.tasks.validation import count_rewrites, summarise

logger = logging.getLogger(__name__)

# The pool's quality is logged from about this many of a round's pairs.
LOGGED_PAIRS = 2000
# Bounds the hypotheses held at once.
SENTENCES_PER_CHUNK = 4000

# A rewrite's tokens and its score.
Offer = tuple[list[int], float]


@dataclass
class RefinementConfig(TrainingConfig):
    no_refinement: bool = option(False, "train on each epoch's own rewrites, not the best so far")
    save_dir: str = II("checkpoint.save_dir")


class RefinementTask(TrainingTask):
    def offer(self, sources: list[list[int]], styles: list[int]) -> list[Offer]:
        """The rewrite of each source that this epoch offers the pool.

        Its score must not depend on the model, or those of different epochs would not compare.
        """
        raise NotImplementedError

    @cached_property
    def pool(self) -> Pool:
        return Pool(Path(self.cfg.save_dir))

    def winners(self, indices: list[int], epoch: int) -> list[Candidate]:
        """The rewrite of each sentence to train on. A resumed epoch gets the ones it had."""
        winners = from_first(lambda: self._saved_round(epoch))
        if not winners:
            candidates = merged(self.propose(indices, epoch))
            winners = from_first(lambda: self._save_round(epoch, candidates))
        if self.cfg.classifier and rank() == 0:
            self.log_quality(winners, epoch)
        return shard(winners)

    def _saved_round(self, epoch: int) -> list[Candidate]:
        has_started = epoch > 1 or any(Path(self.cfg.save_dir).glob("checkpoint*.pt"))
        self.pool.discard_rounds(first=epoch + 1 if has_started else 1)
        return self.pool.load_round(epoch)

    def _save_round(self, epoch: int, candidates: list[Candidate]) -> list[Candidate]:
        winners = candidates if self.cfg.no_refinement else self.pool.refine(candidates)
        self.pool.save_round(epoch, winners)
        return winners

    def propose(self, indices: list[int], epoch: int) -> list[Candidate]:
        """Rewrite each sentence into another style."""
        split, count = self.train_split, len(self.corpus.styles)
        rng = Random(f"styles {self.cfg.seed} {epoch} {rank()}")
        candidates = []
        for first in range(0, len(indices), SENTENCES_PER_CHUNK):
            chunk = indices[first : first + SENTENCES_PER_CHUNK]
            styles = [random_other_style(split.style(index), count, rng) for index in chunk]
            sources = [token_ids(split[index]) for index in chunk]
            offers = (
                [(tokens, 0.0) for tokens in self.rewrite_greedily(sources, styles)]
                if self.cfg.no_refinement
                else self.offer(sources, styles)
            )
            candidates += [
                Candidate(index, style, *offer)
                for index, style, offer in zip(chunk, styles, offers, strict=True)
            ]
            logger.info(f"rewrote {first + len(chunk)} of {len(indices)} sentences")
        return candidates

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
