"""Searching for and scoring rewrites of token ids, in batches of like length."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor

from fairseq_styletx.data.datasets import length_sorted_batches, pad_sentences, shift_right
from fairseq_styletx.data.unknowns import hide_unknowns, restore_unknowns
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.generation.decoding import Decoding
from fairseq_styletx.rewriters.small.generation.search import Hypothesis, Search, beam_search

HYPOTHESES_PER_BATCH = 512
FORCED_PER_BATCH = 128

Sentences = Sequence[Sequence[int]]


@dataclass(frozen=True)
class Generator:
    model: EncoderDecoder
    beam: int = 1
    shortlist_size: int = 0
    merge_after: int = 0
    decoding: Decoding = field(default_factory=Decoding)

    def rewrite(
        self, sources: Sentences, styles: Sequence[int], penalties: Sequence[np.ndarray] = ()
    ) -> list[list[Hypothesis]]:
        """One or more rewrites of each source, the best first; failing any, the source unscored.

        `penalties` steers search away from writing each source's tokens, by so many nats.
        """
        results = {}
        size = self.model.vocabulary_size
        with self.model.evaluating():
            search = Search(self.beam, self.shortlist_size, self.merge_after, self.decoding)
            batch_size = max(1, self.model.batch_size(HYPOTHESES_PER_BATCH) // self.beam)
            for indices, source, style in self._batches(sources, styles, batch_size):
                costs = None
                if penalties:
                    rows = np.zeros(source.shape, np.float32)
                    for row, index in zip(rows, indices, strict=True):
                        row[: len(sources[index])] = penalties[index]
                    costs = torch.from_numpy(rows).to(source.device)
                found = beam_search(self.model, source, style, search, costs)
                for index, hypotheses in zip(indices, found, strict=True):
                    results[index] = [
                        h._replace(tokens=restore_unknowns(h.tokens, sources[index], size))
                        for h in hypotheses
                    ] or [Hypothesis.unscored(sources[index])]
        return [results[index] for index in range(len(sources))]

    def force(
        self, sources: Sentences, outputs: Sentences, styles: Sequence[int]
    ) -> list[tuple[Hypothesis, list[float] | None]]:
        """Score given outputs as search would, with each token's relevance if the model has any."""
        results = {}
        common = self.model.likely_tokens(self.shortlist_size)
        with self.model.evaluating():
            for indices, source, style in self._batches(
                sources, styles, self.model.batch_size(FORCED_PER_BATCH)
            ):
                target = self._pad([outputs[index] for index in indices])
                shortlist = Shortlist.for_sources(common, torch.cat([source, target], 1))
                decoded = self.model(source, shift_right(target), style, shortlist=shortlist)
                log_probs = shortlist.pick(decoded.log_probs, target).tolist()
                relevance = None if decoded.relevance is None else decoded.relevance.tolist()
                for row, index in enumerate(indices):
                    length = len(outputs[index])
                    hypothesis = Hypothesis(list(outputs[index]), log_probs[row][: length + 1])
                    results[index] = hypothesis, relevance and relevance[row][:length]
        return [results[index] for index in range(len(sources))]

    def _batches(
        self, sources: Sentences, styles: Sequence[int], size: int
    ) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        for indices in length_sorted_batches(list(map(len, sources)), size):
            source = self._pad([sources[index] for index in indices])
            yield indices, source, source.new_tensor([styles[index] for index in indices])

    def _pad(self, sentences: Sentences) -> Tensor:
        size = self.model.vocabulary_size
        return pad_sentences(
            [hide_unknowns(tokens, size) for tokens in sentences], self.model.device
        )
