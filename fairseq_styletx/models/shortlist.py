"""Part of the vocabulary, to spare the output layer most of its arithmetic."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_styletx.data.vocabulary import PAD


class Shortlist(NamedTuple):
    """The columns of an output layer.

    ids is (columns,) and ascending. bias is added to the logits; it is (batch, 1, columns), or
    (1, 1, columns) when all sentences share it.
    """

    ids: Tensor
    bias: Tensor

    @classmethod
    def whole(cls, vocabulary_size: int, device: torch.device) -> "Shortlist":
        ids = torch.arange(vocabulary_size, device=device)
        return cls(ids, torch.zeros(1, 1, vocabulary_size, device=device))

    @classmethod
    def sampled(cls, vocabulary_size: int, size: int, required: Tensor) -> "Shortlist":
        """For training: the `required` tokens, the size/2 commonest and size/2 drawn from the rest.

        Each drawn token is weighted by the number it stands for, so the softmax's denominator is
        unbiased (Jean et al., 2015). A size of 0 gives the whole vocabulary.
        """
        if not 0 < size < vocabulary_size:
            return cls.whole(vocabulary_size, required.device)
        certain = torch.arange(vocabulary_size, device=required.device) < size // 2
        certain[required] = True
        rest = (~certain).nonzero().squeeze(1)
        drawn = rest[torch.randperm(len(rest), device=rest.device)[: size - size // 2]]
        ids = certain.index_fill(0, drawn, True).nonzero().squeeze(1)
        weight = math.log(len(rest) / len(drawn)) if len(drawn) else 0.0
        return cls(ids, (~certain[ids] * weight).view(1, 1, -1))

    @classmethod
    def for_sources(cls, common: Tensor, source: Tensor) -> "Shortlist":
        """For search: the `common` tokens, and each sentence's own."""
        ids = torch.cat([common, source.flatten()]).unique()
        bias = torch.full((len(source), len(ids)), -math.inf, device=source.device)
        bias.index_fill_(1, torch.searchsorted(ids, common), 0.0)
        bias.scatter_(1, torch.searchsorted(ids, source.contiguous()), 0.0)
        return cls(ids, bias.unsqueeze(1))

    def pick(self, log_probs: Tensor, tokens: Tensor) -> Tensor:
        """The (batch, length) log-probabilities of `tokens`, and zero at padding."""
        picked = log_probs.gather(2, self.columns(tokens).unsqueeze(2)).squeeze(2)
        return picked.masked_fill(tokens == PAD, 0)

    def columns(self, tokens: Tensor) -> Tensor:
        """The column of each of `tokens`, which must be on the list."""
        return torch.searchsorted(self.ids, tokens.contiguous())

    def rows(self, table: Tensor) -> Tensor:
        """The listed tokens' entries of an embedding table or an output bias."""
        return table if len(self.ids) == len(table) else table.index_select(0, self.ids)

    def logits(self, features: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        """Apply an output layer to (batch, length, dim) features."""
        logits = torch.nn.functional.linear(features, self.rows(weight), self.rows(bias))
        return logits.float() + self.bias
