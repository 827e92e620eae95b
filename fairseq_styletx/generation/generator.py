"""Rewriting token ids, for training, the Python API and the stock commands alike."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from fairseq_styletx.data.datasets import length_sorted_batches, pad_sentences
from fairseq_styletx.data.sentence import MAX_WORDS
from fairseq_styletx.generation.search import Hypothesis, beam_search
from fairseq_styletx.generation.unknowns import hide_unknowns, restore_unknowns
from fairseq_styletx.models.rewriter import Rewriter

logger = logging.getLogger(__name__)

HYPOTHESES_PER_BATCH = 512


@dataclass(frozen=True)
class Generator:
    model: Rewriter
    beam: int = 1
    shortlist_size: int = 0

    def rewrite(
        self, sources: Sequence[Sequence[int]], styles: Sequence[int]
    ) -> list[list[Hypothesis]]:
        """One or more rewrites of each source, the best first.

        An empty source, or one too long for the model, is its own only rewrite.
        """
        results = [[Hypothesis(list(source), [0.0] * (len(source) + 1))] for source in sources]
        for source in sources:
            if len(source) > MAX_WORDS:
                logger.warning(
                    f"a sentence of {len(source)} words was left unchanged; the limit is {MAX_WORDS}"
                )
        todo = [index for index, source in enumerate(sources) if 0 < len(source) <= MAX_WORDS]
        size, device = self.model.vocabulary_size, self.model.device
        batch_size = max(1, HYPOTHESES_PER_BATCH // self.beam)
        with self.model.evaluating():
            for batch in length_sorted_batches([len(sources[i]) for i in todo], batch_size):
                indices = [todo[place] for place in batch]
                found = beam_search(
                    self.model,
                    pad_sentences([hide_unknowns(sources[i], size) for i in indices], device),
                    torch.tensor([styles[i] for i in indices], device=device),
                    self.beam,
                    self.shortlist_size,
                )
                for index, hypotheses in zip(indices, found, strict=True):
                    results[index] = [
                        h._replace(tokens=restore_unknowns(h.tokens, sources[index], size))
                        for h in hypotheses
                    ] or results[index]
        return results
