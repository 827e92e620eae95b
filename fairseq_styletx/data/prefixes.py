"""Sentences as a tree, in which those that begin alike share the work of reading them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from fairseq_styletx.data.datasets import padded_array
from fairseq_styletx.data.vocabulary import BOS


class Prefixes(NamedTuple):
    """Each distinct beginning in each style, level by level from the empty ones.

    A prefix has its last token and its style. For each level, `parents` has the place in the level
    before of what each prefix extends. For each token and each end of a sentence, `predictions`
    has the sentence's number, the number of the prefix before the token, and the token.
    """

    tokens: Tensor
    styles: Tensor
    parents: list[Tensor]
    predictions: Tensor

    @property
    def counts(self) -> list[int]:
        return list(map(len, self.parents))

    @classmethod
    def of(
        cls, sentences: Sequence[Sequence[int]], styles: Sequence[int], device: torch.device
    ) -> "Prefixes":
        table, lengths = padded_array(sentences), np.array(list(map(len, sentences)))
        style_of, style_count, base = np.array(styles), max(styles) + 1, table.max() + 1
        owners, places = np.arange(len(table)), np.zeros(len(table), np.int64)
        last, count = np.full(len(table), BOS), 0
        nodes, parents, predictions = [], [], []
        for depth, column in enumerate(table.T):
            keys = (places * base + last) * style_count + style_of[owners]
            _, first, found = np.unique(keys, return_index=True, return_inverse=True)
            nodes.append([last[first], style_of[owners[first]]])
            parents.append(torch.from_numpy(places[first]).to(device))
            predictions.append([owners, count + found, column[owners]])
            goes_on, count = lengths[owners] > depth, count + len(first)
            owners, places = owners[goes_on], found[goes_on]
            last = column[owners]
        tokens, node_styles = torch.from_numpy(np.concatenate(nodes, 1)).to(device)
        wanted = torch.from_numpy(np.concatenate(predictions, 1)).to(device)
        return cls(tokens, node_styles, parents, wanted)
