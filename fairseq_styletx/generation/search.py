"""Batched beam search over any `Rewriter`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_styletx.data.vocabulary import BOS, EOS, PAD, UNK
from fairseq_styletx.models.rewriter import Memory, Rewriter
from fairseq_styletx.models.shortlist import Shortlist

# An output may have this many tokens for each of the source's, and this many more.
LENGTH_RATIO, LENGTH_MARGIN = 1.5, 4


class Hypothesis(NamedTuple):
    """`log_probs` has one entry more than `tokens`, for the end of the sentence."""

    tokens: list[int]
    log_probs: list[float]

    @classmethod
    def certain(cls, tokens: Sequence[int]) -> "Hypothesis":
        return cls(list(tokens), [0.0] * (len(tokens) + 1))

    @property
    def log_prob(self) -> float:
        return sum(self.log_probs)


def beam_search(
    model: Rewriter,
    source: Tensor,
    styles: Tensor,
    beam: int,
    shortlist_size: int = 0,
    penalties: Tensor | None = None,
) -> list[list[Hypothesis]]:
    """Up to `beam` distinct rewrites of each sentence, the best first.

    penalties, shaped like source, is what search pays for writing each of the source's tokens. No
    rewrite is empty or has more unknown words than its source. A finished hypothesis keeps its
    place in the beam by emitting padding; a sentence leaves the batch when all of its are done.
    """
    device = source.device
    shortlist = Shortlist.for_sources(model.vocabulary_size, shortlist_size, source)
    memory, state = model.encode(source, styles)
    costs = torch.zeros(len(source), 1, len(shortlist.ids), device=device)
    if penalties is not None:
        costs[:, 0].scatter_reduce_(1, shortlist.columns(source), penalties, "amax")

    sentences = torch.arange(len(source), device=device)
    rows = sentences.repeat_interleave(beam)
    memory = Memory(*(field[rows] for field in memory))
    state = tuple(part[rows] for part in state)
    styles, bias = styles[rows], shortlist.bias[rows]
    limits = ((source > EOS).sum(1) * LENGTH_RATIO + LENGTH_MARGIN).long()[rows]
    unknowns_left = (source == UNK).sum(1)[rows]
    tokens = torch.full((len(rows), 1), BOS, device=device)
    log_probs = torch.zeros(len(rows), 0, device=device)
    totals = torch.full((len(source), beam), -math.inf, device=device)
    totals[:, 0] = 0

    results: list[list[Hypothesis]] = [[] for _ in source]
    while len(sentences):
        step = log_probs.size(1)
        decoded = model.decode(
            tokens[:, -1:], styles, memory, state, Shortlist(shortlist.ids, bias)
        )
        # The special tokens are the commonest, so their columns are their ids.
        scores = decoded.log_probs[:, 0]
        scores[:, : EOS if step else UNK] = -math.inf
        scores[:, UNK].masked_fill_(unknowns_left == 0, -math.inf)
        finished = _has_ended(tokens[:, -1])
        scores[finished | (limits <= step), UNK:] = -math.inf
        scores[:, EOS].masked_fill_(finished, -math.inf)
        scores[:, PAD].masked_fill_(finished, 0.0)

        extended = (scores.view(len(sentences), beam, -1) - costs).add_(totals.unsqueeze(2))
        totals, best = extended.flatten(1).topk(beam)
        first_rows = torch.arange(len(sentences), device=device).unsqueeze(1) * beam
        parents = (first_rows + best // scores.size(1)).flatten()
        columns = (best % scores.size(1)).flatten()
        chosen = shortlist.ids[columns].masked_fill(totals.flatten().isinf(), PAD)
        tokens = torch.cat([tokens[parents], chosen.unsqueeze(1)], 1)
        log_probs = torch.cat([log_probs[parents], scores[parents, columns].unsqueeze(1)], 1)
        unknowns_left = unknowns_left[parents] - (chosen == UNK).long()

        done = _has_ended(chosen).view(-1, beam).all(1)
        if done.any():
            leaving = done.repeat_interleave(beam)
            owners = sentences[done].repeat_interleave(beam).tolist()
            for owner, row, row_log_probs in zip(
                owners, tokens[leaving, 1:].tolist(), log_probs[leaving].tolist(), strict=True
            ):
                if EOS in row and math.isfinite(sum(row_log_probs)):
                    end = row.index(EOS)
                    results[owner].append(Hypothesis(row[:end], row_log_probs[: end + 1]))
            sentences, totals, costs = sentences[~done], totals[~done], costs[~done]
            staying = (~leaving).nonzero().squeeze(1)
            memory = Memory(*(field[staying] for field in memory))
            parents, styles, bias, limits, unknowns_left, tokens, log_probs = (
                values[staying]
                for values in (parents, styles, bias, limits, unknowns_left, tokens, log_probs)
            )
        state = tuple(part[parents] for part in decoded.state)
    return results


def _has_ended(last_tokens: Tensor) -> Tensor:
    return (last_tokens == EOS) | (last_tokens == PAD)
