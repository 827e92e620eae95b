"""Generating "soft" sentences, through which gradients flow (Zhou et al., Eq. 12)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.data.vocabulary import BOS, EOS, UNK
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.wst import Wst
from fairseq_styletx.rewriters.small.generation.decoding import Decoding


class SoftSentence(NamedTuple):
    """log_probs, and the Gumbel-softmax `words` drawn from them, are (batch, length, columns).

    relevance is the model's own prediction and mask marks the words; both are (batch, length).
    """

    log_probs: Tensor
    words: Tensor
    relevance: Tensor
    mask: Tensor


def generate_soft(
    model: Wst,
    source: Tensor,
    styles: Tensor,
    shortlist: Shortlist,
    temperature: float,
    straight_through: bool,
    keep_length: bool,
) -> SoftSentence:
    """Feed each soft word back in. A sentence ends where `EOS` wins, or at its source's length."""
    memory, (hidden,) = model.encode(source, styles)
    table, bias = shortlist.rows(model.embed_tokens.weight), shortlist.rows(model.output_bias)
    bias = bias + shortlist.bias[:, 0]
    banned = shortlist.ids < (UNK if keep_length else EOS)
    previous = model.embed_tokens.weight[BOS].expand(len(source), -1)
    steps = []
    for _ in range(source.size(1) + (0 if keep_length else Decoding().length_margin)):
        hidden, features, relevance = model.step(previous, styles, memory, hidden)
        log_probs = (functional.linear(features, table).float() + bias).log_softmax(-1)
        allowed = log_probs.masked_fill(banned, -math.inf)
        words = functional.gumbel_softmax(allowed, temperature, hard=straight_through)
        previous = words.to(table.dtype) @ table
        steps.append((log_probs, words, relevance))
    log_probs, words, relevance = (torch.stack(part, 1) for part in zip(*steps, strict=True))
    mask = source > EOS if keep_length else (words.argmax(-1) == EOS).cumsum(1) == 0
    return SoftSentence(log_probs, words, relevance, mask)
