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

    A prefix has its last token, its style, and the place in the level before of what it extends.
    `counts` has the levels' sizes. For each token and each end of a sentence, `predictions` has
    the sentence's number, the number of the prefix before the token, and the token.
    """

    tokens: Tensor
    styles: Tensor
    parents: Tensor
    counts: list[int]
    predictions: Tensor

    @classmethod
    def of(
        cls,
        sentences: Sequence[Sequence[int]],
        styles: Sequence[int],
        device: torch.device,
        root: int = BOS,
    ) -> "Prefixes":
        table, lengths = padded_array(sentences), np.array(list(map(len, sentences)))
        style_of, style_count, base = np.array(styles), max(styles) + 1, table.max() + 1
        owners, places = np.arange(len(table)), np.zeros(len(table), np.int64)
        last = np.full(len(table), root)
        levels, predictions, counts = [], [], list[int]()
        for depth, column in enumerate(table.T):
            keys = (places * base + last) * style_count + style_of[owners]
            _, first, found = np.unique(keys, return_index=True, return_inverse=True)
            levels.append([last[first], style_of[owners[first]], places[first]])
            predictions.append([owners, sum(counts) + found, column[owners]])
            counts.append(len(first))
            goes_on = lengths[owners] > depth
            owners, places = owners[goes_on], found[goes_on]
            last = column[owners]
        prefixes, wanted = (
            torch.from_numpy(np.concatenate(parts, 1)).to(device) for parts in (levels, predictions)
        )
        return cls(prefixes[0], prefixes[1], prefixes[2], counts, wanted)

    def depths(self) -> Tensor:
        """Each prefix's level."""
        return torch.repeat_interleave(self.tokens.new_tensor(self.counts))

    def ancestors(self) -> Tensor:
        """A (prefixes, prefixes) mask of those that each begins with, itself among them."""
        own = torch.eye(len(self.tokens), dtype=torch.bool, device=self.tokens.device)
        levels = list(own.split(self.counts))
        for depth, parents in enumerate(self.parents.split(self.counts)[1:], 1):
            levels[depth] = levels[depth] | levels[depth - 1][parents]
        return torch.cat(levels)

    def paths(self) -> Tensor:
        """The number of each sentence's prefix of each length, as (sentences, levels)."""
        owners, prefixes, _ = self.predictions
        paths = owners.new_zeros(int(owners.max()) + 1, len(self.counts))
        paths[owners, self.depths()[prefixes]] = prefixes
        return paths
