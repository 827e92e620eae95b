"""Batched beam search and sampling over any `EncoderDecoder`."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_styletx.data.vocabulary import BOS, EOS, PAD, UNK
from fairseq_styletx.models.encoder_decoder import EncoderDecoder, Memory
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.generation.decoding import Decoding, Sampling

# On a GPU, search asks whether all hypotheses have ended once in this many steps.
GPU_CHECK_STEPS = 8


class Hypothesis(NamedTuple):
    """`log_probs` has one entry more than `tokens`, for the end of the sentence.

    It `is_estimated` if it went on as another did, whose log-probabilities stand in for its own.
    """

    tokens: list[int]
    log_probs: list[float]
    is_estimated: bool = False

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
    decoding: Decoding = Decoding()


class _Slots:
    """`beam` hypotheses for each sentence. A finished one keeps its slot by emitting padding."""

    def __init__(self, source: Tensor, beam: int) -> None:
        self.count, self.beam = len(source), beam
        self.numbers = torch.arange(self.count * beam, device=source.device)
        self.firsts = self.numbers[::beam]
        self.tokens = torch.full((len(self.numbers), 1), BOS, device=source.device)
        self.log_probs = torch.zeros(len(self.numbers), 0, device=source.device)
        self.totals = torch.full_like(self.numbers, -math.inf, dtype=torch.float)
        self.totals.index_fill_(0, self.firsts, 0)
        self.unknowns_left = (source == UNK).sum(1)[self.numbers // beam]
        self.is_estimated = torch.zeros_like(self.numbers, dtype=torch.bool)

    @property
    def ended(self) -> Tensor:
        return _has_ended(self.tokens[:, -1])

    def extend(self, scores: Tensor, steered: Tensor, rows: Tensor, ids: Tensor) -> Tensor:
        """Keep each sentence's best continuations, and return the row that each came from.

        scores, and the `steered` ones that choose, are (rows, columns). Each slot reads its one of
        `rows`, and `ids` has each column's token.
        """
        width = min(self.beam, len(ids))
        best, picks = steered.topk(width) if width > 1 else steered.max(1, keepdim=True)
        finished = self.ended.unsqueeze(1)
        gains = best[rows].masked_fill_(finished, -math.inf)
        gains[:, :1].masked_fill_(finished, 0.0)
        totals, places = (gains + self.totals.unsqueeze(1)).view(self.count, -1).topk(self.beam)
        self.totals, ranks = totals.flatten(), (places % width).flatten()
        parents = (self.firsts.unsqueeze(1) + places // width).flatten()
        parent_rows = rows[parents]
        picked = picks[parent_rows, ranks]
        self._append(parents, ids[picked], scores[parent_rows, picked])
        return parent_rows

    def draw(
        self, sampling: Sampling, scores: Tensor, steered: Tensor, rows: Tensor, ids: Tensor
    ) -> Tensor:
        """Like `extend`, but each slot goes on by itself, with a token drawn at random."""
        picked = sampling.draw(steered[rows])
        if self.tokens.size(1) == 1:
            self.totals.zero_()
        self.totals += steered[rows, picked].masked_fill_(self.ended, 0.0)
        self._append(self.numbers, ids[picked], scores[rows, picked])
        return rows

    def _append(self, parents: Tensor, tokens: Tensor, log_probs: Tensor) -> None:
        tokens = tokens.masked_fill_(self.ended[parents] | self.totals.isinf(), PAD)
        self.tokens = torch.cat([self.tokens[parents], tokens.unsqueeze(1)], 1)
        self.log_probs = torch.cat([self.log_probs[parents], log_probs.unsqueeze(1)], 1)
        self.unknowns_left = self.unknowns_left[parents] - (tokens == UNK).long()
        self.is_estimated = self.is_estimated[parents]

    def merge(self, length: int) -> Tensor:
        """For each slot, the one that it goes on as: the first to end in the same tokens."""
        if not length or self.beam == 1:
            return self.numbers
        tails = torch.cat([self.tokens[:, -length:], self.unknowns_left.unsqueeze(1)], 1)
        leaders = _leaders(tails.view(self.count, self.beam, -1))
        self.is_estimated |= (leaders != self.numbers) & ~self.ended
        return leaders

    def hypotheses(self) -> list[list[Hypothesis]]:
        results: list[list[Hypothesis]] = [[] for _ in range(self.count)]
        found = self.totals.isfinite().nonzero().squeeze(1)
        parts = found, self.tokens[found, 1:], self.log_probs[found], self.is_estimated[found]
        for slot, row, values, is_estimated in zip(*(p.tolist() for p in parts), strict=True):
            end = row.index(EOS)
            results[slot // self.beam].append(
                Hypothesis(row[:end], values[: end + 1], is_estimated)
            )
        return results


class _SentenceCopies:
    """Each live slot's copy of its sentence's tensors. Fresh memory at every step is slower."""

    def __init__(self, memory: Memory, shortlist: Shortlist, most: int) -> None:
        self._shared, self._ids = [*memory, shortlist.bias], shortlist.ids
        self._buffers = [field.new_empty(most, *field.shape[1:]) for field in self._shared]

    def select(self, owners: Tensor) -> tuple[Memory, Shortlist]:
        *fields, bias = (
            torch.index_select(field, 0, owners, out=buffer[: len(owners)])
            for field, buffer in zip(self._shared, self._buffers, strict=True)
        )
        return Memory(*fields), Shortlist(self._ids, bias)


def _column_costs(shortlist: Shortlist, source: Tensor, penalties: Tensor) -> Tensor:
    costs = torch.zeros(len(source), len(shortlist.ids), device=source.device)
    return costs.scatter_reduce_(1, shortlist.columns(source), penalties, "amax")


@torch.no_grad()
def beam_search(
    model: EncoderDecoder,
    source: Tensor,
    styles: Tensor,
    search: Search,
    penalties: Tensor | None = None,
    prunes: bool | None = None,
) -> list[list[Hypothesis]]:
    """Up to `beam` distinct rewrites of each sentence, the best first; or as many samples.

    penalties, shaped like source, is what search pays for writing each of the source's tokens. No
    rewrite is empty or has more unknown words than its source.

    The model runs only on the `live` slots: those neither finished nor merged. Finding them makes
    a GPU wait, so there search by default `prunes` nothing and runs every slot, to the same result.
    """
    beam, decoding, slots = search.beam, search.decoding, _Slots(source, search.beam)
    # Hypotheses cannot go on alike if chance or their whole past has a say.
    merge_after = 0 if decoding.sampling or decoding.no_repeat else search.merge_after
    prunes = source.device.type == "cpu" if prunes is None else prunes
    shortlist = Shortlist.for_sources(model.likely_tokens(search.shortlist_size), source)
    costs = None if penalties is None else _column_costs(shortlist, source, penalties)
    shortest, longest = zip(*map(decoding.bounds, (source > EOS).sum(1).tolist()), strict=True)
    least, most = source.new_tensor([shortest, longest])
    memory, state = model.encode(source, styles)
    copies = _SentenceCopies(memory, shortlist, len(slots.numbers))
    # For each slot, its row among the live ones.
    live, rows = (slots.firsts, slots.numbers // beam) if prunes else (slots.numbers, slots.numbers)
    state, owners = tuple(part[live // beam] for part in state), live[:0]

    for step in range(max(longest) + 1):
        if step == 0 or (prunes and not owners.equal(live // beam)):
            owners = live // beam
            seen, columns = copies.select(owners)
        decoded = model.decode(slots.tokens[live, -1:], styles[owners], seen, state, columns)
        # The special tokens come first on any shortlist, so their columns are their ids.
        scores = decoded.log_probs[:, 0]
        scores[:, :EOS] = -math.inf
        scores[:, UNK].masked_fill_(slots.unknowns_left[live] == 0, -math.inf)
        if step < max(shortest):
            scores[:, EOS].masked_fill_(step < least[owners], -math.inf)
        if step >= min(longest):
            scores[:, UNK:].masked_fill_((most[owners] <= step).unsqueeze(1), -math.inf)
        if decoding.no_repeat:
            repeats = decoding.repeats(slots.tokens[live, 1:])
            scores.scatter_(1, shortlist.columns(repeats), -math.inf)
        steered = scores if costs is None else scores - costs.index_select(0, owners)
        if decoding.sampling:
            parent_rows = slots.draw(decoding.sampling, scores, steered, rows, shortlist.ids)
        else:
            parent_rows = slots.extend(scores, steered, rows, shortlist.ids)

        ended = slots.ended
        if (prunes or step % GPU_CHECK_STEPS == GPU_CHECK_STEPS - 1) and ended.all():
            break
        rows = slots.merge(merge_after)
        if prunes:
            is_live = (rows == slots.numbers) & ~ended
            live, rows = is_live.nonzero().squeeze(1), (is_live.cumsum(0) - 1).clamp(min=0)[rows]
        state = tuple(part.index_select(0, parent_rows[live]) for part in decoded.state)
    return slots.hypotheses()


def _has_ended(last_tokens: Tensor) -> Tensor:
    return (last_tokens == EOS) | (last_tokens == PAD)


def _leaders(tails: Tensor) -> Tensor:
    """For each slot of (sentences, beam, tokens), the first of its sentence with the same tail."""
    count, beam, _ = tails.shape
    first = (tails.unsqueeze(2) == tails.unsqueeze(1)).all(3).byte().argmax(2)
    return (first + beam * torch.arange(count, device=tails.device).unsqueeze(1)).flatten()
