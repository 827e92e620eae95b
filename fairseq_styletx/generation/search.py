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

    @classmethod
    def unscored(cls, tokens: Sequence[int]) -> "Hypothesis":
        return cls(list(tokens), [])

    @property
    def log_prob(self) -> float:
        return sum(self.log_probs)


class Search(NamedTuple):
    """Hypotheses that end in the same `merge_after` tokens go on as the best of them would.

    Most differ in one word, so this spares copying the rest of the sentence once for each.
    """

    beam: int = 1
    shortlist_size: int = 0
    merge_after: int = 0


@torch.no_grad()
def beam_search(
    model: Rewriter,
    source: Tensor,
    styles: Tensor,
    search: Search,
    penalties: Tensor | None = None,
    prunes: bool | None = None,
) -> list[list[Hypothesis]]:
    """Up to `beam` distinct rewrites of each sentence, the best first.

    penalties, shaped like source, is what search pays for writing each of the source's tokens. No
    rewrite is empty or has more unknown words than its source.

    Each sentence has `beam` slots, and a finished hypothesis keeps its slot by emitting padding.
    The model runs only on the `live` slots: those neither finished nor merged. Finding them makes
    a GPU wait, so there search by default `prunes` nothing and runs every slot, to the same result.
    """
    device, count, beam = source.device, len(source), search.beam
    prunes = device.type == "cpu" if prunes is None else prunes
    shortlist = Shortlist.for_sources(model.likely_tokens(search.shortlist_size), source)
    memory, state = model.encode(source, styles)
    costs = None
    if penalties is not None:
        costs = torch.zeros(count, len(shortlist.ids), device=device)
        costs.scatter_reduce_(1, shortlist.columns(source), penalties, "amax")
    limits = ((source > EOS).sum(1) * LENGTH_RATIO + LENGTH_MARGIN).long()
    width = min(beam, len(shortlist.ids))

    slots = torch.arange(count * beam, device=device)
    first_slots = slots[::beam]
    tokens = torch.full((len(slots), 1), BOS, device=device)
    log_probs = torch.zeros(len(slots), 0, device=device)
    totals = torch.full((len(slots),), -math.inf, device=device).index_fill_(0, first_slots, 0)
    unknowns_left = (source == UNK).sum(1)[slots // beam]
    # For each slot, its row among the live ones.
    live, rows = (first_slots, slots // beam) if prunes else (slots, slots)
    state = tuple(part[live // beam] for part in state)

    # Each live slot's copy of its sentence's tensors. Fresh memory at every step would be slower.
    shared = [*memory, shortlist.bias]
    buffers = [field.new_empty(len(slots), *field.shape[1:]) for field in shared]
    owners = slots[:0]

    for step in range(int(source.size(1) * LENGTH_RATIO) + LENGTH_MARGIN + 1):
        if step == 0 or (prunes and not owners.equal(live // beam)):
            owners = live // beam
            *fields, bias = (
                torch.index_select(field, 0, owners, out=buffer[: len(owners)])
                for field, buffer in zip(shared, buffers, strict=True)
            )
            seen, columns = Memory(*fields), Shortlist(shortlist.ids, bias)
        decoded = model.decode(tokens[live, -1:], styles[owners], seen, state, columns)
        # The special tokens come first on any shortlist, so their columns are their ids.
        scores = decoded.log_probs[:, 0]
        scores[:, : EOS if step else UNK] = -math.inf
        scores[:, UNK].masked_fill_(unknowns_left[live] == 0, -math.inf)
        if not prunes or step >= limits[owners].min():
            scores[:, UNK:].masked_fill_((limits[owners] <= step).unsqueeze(1), -math.inf)
        steered = scores if costs is None else scores - costs.index_select(0, owners)
        best, picks = steered.topk(width) if width > 1 else steered.max(1, keepdim=True)

        finished = _has_ended(tokens[:, -1:])
        gains = best[rows].masked_fill_(finished, -math.inf)
        gains[:, :1].masked_fill_(finished, 0.0)
        totals, places = (gains + totals.unsqueeze(1)).view(count, -1).topk(beam)
        totals, ranks = totals.flatten(), (places % width).flatten()
        parents = (first_slots.unsqueeze(1) + places // width).flatten()
        parent_rows = rows[parents]
        picked = picks[parent_rows, ranks]
        chosen = shortlist.ids[picked].masked_fill_(finished[parents, 0] | totals.isinf(), PAD)
        tokens = torch.cat([tokens[parents], chosen.unsqueeze(1)], 1)
        log_probs = torch.cat([log_probs[parents], scores[parent_rows, picked].unsqueeze(1)], 1)
        unknowns_left = unknowns_left[parents] - (chosen == UNK).long()

        ended = _has_ended(chosen)
        if (prunes or step % GPU_CHECK_STEPS == GPU_CHECK_STEPS - 1) and ended.all():
            break
        rows = slots
        if search.merge_after and beam > 1:
            tails = torch.cat([tokens[:, -search.merge_after :], unknowns_left.unsqueeze(1)], 1)
            rows = _leaders(tails.view(count, beam, -1))
        if prunes:
            is_live = (rows == slots) & ~ended
            live, rows = is_live.nonzero().squeeze(1), (is_live.cumsum(0) - 1).clamp(min=0)[rows]
        state = tuple(part.index_select(0, parent_rows[live]) for part in decoded.state)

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


def _leaders(tails: Tensor) -> Tensor:
    """For each slot of (sentences, beam, tokens), the first of its sentence with the same tail."""
    count, beam, _ = tails.shape
    first = (tails.unsqueeze(2) == tails.unsqueeze(1)).all(3).byte().argmax(2)
    return (first + beam * torch.arange(count, device=tails.device).unsqueeze(1)).flatten()
