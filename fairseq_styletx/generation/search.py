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
# On a GPU, search asks whether all hypotheses have ended once in this many steps.
GPU_CHECK_STEPS = 8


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
    margin: float = math.inf,
    prunes: bool | None = None,
) -> list[list[Hypothesis]]:
    """Up to `beam` distinct rewrites of each sentence, the best first.

    penalties, shaped like source, is what search pays for writing each of the source's tokens. A
    hypothesis that falls `margin` nats behind its sentence's best is given up. No rewrite is empty
    or has more unknown words than its source.

    Each sentence has `beam` slots. A finished hypothesis keeps its slot by emitting padding. The
    model runs only on the `live` slots: those neither finished nor given up. Finding them makes a
    GPU wait, so there search by default `prunes` nothing and runs every slot, to the same result.
    """
    device, count = source.device, len(source)
    shortlist = Shortlist.for_sources(model.likely_tokens(shortlist_size), source)
    memory, state = model.encode(source, styles)
    costs = torch.zeros(count, len(shortlist.ids), device=device)
    if penalties is not None:
        costs.scatter_reduce_(1, shortlist.columns(source), penalties, "amax")
    limits = ((source > EOS).sum(1) * LENGTH_RATIO + LENGTH_MARGIN).long()
    width = min(beam, len(shortlist.ids))

    first_slots = torch.arange(count, device=device) * beam
    tokens = torch.full((count * beam, 1), BOS, device=device)
    log_probs = torch.zeros(count * beam, 0, device=device)
    totals = torch.full((count * beam,), -math.inf, device=device).index_fill_(0, first_slots, 0)
    unknowns_left = (source == UNK).sum(1).repeat_interleave(beam)
    prunes = device.type == "cpu" if prunes is None else prunes
    live = first_slots if prunes else torch.arange(count * beam, device=device)
    state = tuple(part[live // beam] for part in state)
    owners = live[:0]

    for step in range(int(source.size(1) * LENGTH_RATIO) + LENGTH_MARGIN + 1):
        if step == 0 or (prunes and not owners.equal(live // beam)):
            owners = live // beam
            rows = Memory(*(field.index_select(0, owners) for field in memory))
            columns = Shortlist(shortlist.ids, shortlist.bias.index_select(0, owners))
            row_costs = costs.index_select(0, owners)
        decoded = model.decode(tokens[live, -1:], styles[owners], rows, state, columns)
        # The special tokens come first on any shortlist, so their columns are their ids.
        scores = decoded.log_probs[:, 0]
        scores[:, : EOS if step else UNK] = -math.inf
        scores[:, UNK].masked_fill_(unknowns_left[live] == 0, -math.inf)
        if not prunes or step >= limits[owners].min():
            scores[:, UNK:].masked_fill_((limits[owners] <= step).unsqueeze(1), -math.inf)
        steered = scores - row_costs
        best, picks = steered.topk(width) if width > 1 else steered.max(1, keepdim=True)

        gains = totals.new_zeros(count * beam, width).index_copy_(0, live, best)
        picked = torch.zeros_like(gains).index_copy_(0, live, scores.gather(1, picks))
        options = tokens.new_zeros(gains.shape).index_copy_(0, live, shortlist.ids[picks])
        finished = _has_ended(tokens[:, -1:])
        gains.masked_fill_(finished, -math.inf)[:, :1].masked_fill_(finished, 0.0)
        options.masked_fill_(finished, PAD)

        totals, places = (gains + totals.unsqueeze(1)).view(count, -1).topk(beam)
        totals = totals.masked_fill(totals < totals[:, :1] - margin, -math.inf).flatten()
        places = (places + first_slots.unsqueeze(1) * width).flatten()
        parents = places // width
        chosen = options.take(places).masked_fill_(totals.isinf(), PAD)
        tokens = torch.cat([tokens[parents], chosen.unsqueeze(1)], 1)
        log_probs = torch.cat([log_probs[parents], picked.take(places).unsqueeze(1)], 1)
        unknowns_left = unknowns_left[parents] - (chosen == UNK).long()

        if prunes:
            staying = (~_has_ended(chosen)).nonzero().squeeze(1)
            live, parents = staying, torch.searchsorted(live, parents[staying])
        if (prunes or step % GPU_CHECK_STEPS == GPU_CHECK_STEPS - 1) and _has_ended(chosen).all():
            break
        state = tuple(part.index_select(0, parents) for part in decoded.state)

    results: list[list[Hypothesis]] = [[] for _ in range(count)]
    found = totals.isfinite().nonzero().squeeze(1)
    for slot, row, values in zip(
        found.tolist(), tokens[found, 1:].tolist(), log_probs[found].tolist(), strict=True
    ):
        end = row.index(EOS)
        results[slot // beam].append(Hypothesis(row[:end], values[: end + 1]))
    return results


def _has_ended(last_tokens: Tensor) -> Tensor:
    return (last_tokens == EOS) | (last_tokens == PAD)
