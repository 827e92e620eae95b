"""A task's part that finds and keeps the model's own best rewrites (Li et al., Section IV-A)."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.storage.pool import Entry
from fairseq_styletx.tasks.parts.data_parallel import rank, shard
from fairseq_styletx.tasks.parts.rounds import Rounds
from fairseq_styletx.tasks.parts.training import TrainingTask
from fairseq_styletx.tasks.parts.validation import count_rewrites, summarise
from fairseq_styletx.text.styles import random_other_style

logger = logging.getLogger(__name__)

# The pool's quality is logged from about this many of a round's pairs.
LOGGED_PAIRS = 2000
# Bounds the hypotheses held at once.
SENTENCES_PER_CHUNK = 4000
# How the pool stores a small model's tokens.
TOKEN = np.dtype("<i4")

# A rewrite's tokens and its score.
Offer = tuple[list[int], float]


class Winner(NamedTuple):
    """A rewrite of training sentence number `sentence` into `style`."""

    sentence: int
    style: int
    tokens: list[int]


@dataclass(frozen=True)
class Refinement:
    """`offer` rewrites sources into styles.

    Its scores must not depend on the model, or those of different epochs would not compare.
    """

    task: TrainingTask
    offer: Callable[[list[list[int]], list[int]], list[Offer]]

    def winners(self, indices: list[int], epoch: int) -> list[Winner]:
        """This process's share of the rewrites to train on."""
        entries = Rounds(self.task.cfg).winners(epoch, lambda: self._propose(indices, epoch))
        winners = [
            Winner(sentence, style, np.frombuffer(rewrite, TOKEN).tolist())
            for sentence, style, rewrite, _ in entries
        ]
        if self.task.cfg.classifier and rank() == 0:
            self._log_quality(winners, epoch)
        return shard(winners)

    def _propose(self, indices: list[int], epoch: int) -> list[Entry]:
        """Rewrite each sentence into another style."""
        split, count = self.task.train_split, len(self.task.corpus.styles)
        rng = Random(f"styles {self.task.cfg.seed} {epoch} {rank()}")
        entries = []
        for first in range(0, len(indices), SENTENCES_PER_CHUNK):
            chunk = indices[first : first + SENTENCES_PER_CHUNK]
            styles = [random_other_style(split.style(index), count, rng) for index in chunk]
            offers = self.offer([token_ids(split[index]) for index in chunk], styles)
            entries += [
                Entry(index, style, np.array(tokens, TOKEN).tobytes(), score)
                for index, style, (tokens, score) in zip(chunk, styles, offers, strict=True)
            ]
            logger.info(f"rewrote {first + len(chunk)} of {len(indices)} sentences")
        return entries

    def _log_quality(self, winners: list[Winner], epoch: int) -> None:
        shown = winners[:: max(1, len(winners) // LOGGED_PAIRS)]
        counts = count_rewrites(
            self.task.classifier,
            [token_ids(self.task.train_split[winner.sentence]) for winner in shown],
            [winner.tokens for winner in shown],
            [winner.style for winner in shown],
        )
        logger.info(
            "pool " + json.dumps({"epoch": epoch, "pairs": len(winners), **summarise(counts)})
        )
