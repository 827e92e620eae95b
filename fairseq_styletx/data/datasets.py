"""Pairs of sentences, and their batches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.data import FairseqDataset
from torch import Tensor

from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.data.vocabulary import BOS, EOS, PAD
from fairseq_styletx.text.segmentation import MAX_WORDS

Batch = dict[str, Any]


class Pair(NamedTuple):
    """Rewriting `source` into `style` should give `target`, whose words have `relevance`."""

    source: Words
    target: Words
    style: int
    relevance: np.ndarray | None = None


@dataclass(frozen=True)
class RealPairs(Sequence[Pair]):
    """Each sentence as its own rewrite into its own style, read from disk when it is asked for.

    `relevance` gives the relevance of a sentence's words, from its number and their count.
    """

    split: Split
    indices: np.ndarray
    relevance: Callable[[int, int], np.ndarray] | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, place: Any) -> Any:
        words = self.split[index := int(self.indices[place])]
        values = self.relevance(index, len(words)) if self.relevance else None
        return Pair(words, words, self.split.style(index), values)


def padded_array(sentences: Sequence[Sequence[int]]) -> np.ndarray:
    """End each sentence with `EOS` and pad on the right, to (batch, length)."""
    lengths = np.array(list(map(len, sentences)))[:, None]
    places = np.arange(lengths.max() + 1)
    table = np.where(places == lengths, EOS, PAD).astype(np.int64)
    table[places < lengths] = np.fromiter(chain.from_iterable(sentences), np.int64)
    return table


def pad_sentences(sentences: Sequence[Sequence[int]], device: torch.device | None = None) -> Tensor:
    return torch.from_numpy(padded_array(sentences)).to(device)


def mirrored_places(places: Tensor, lengths: Tensor) -> Tensor:
    """The order that reverses each sentence and leaves its padding. lengths is (batch, 1)."""
    return torch.where(places < lengths, lengths - 1 - places, places)


def unpad_sentences(tokens: Tensor) -> list[list[int]]:
    return [row[: row.index(EOS)] for row in tokens.tolist()]


def shift_right(target: Tensor) -> Tensor:
    """The token that precedes each of `target`'s."""
    previous = target.roll(1, dims=1)
    previous[:, 0] = BOS
    return previous.masked_fill(target == PAD, PAD)


def length_sorted_batches(lengths: Sequence[int], size: int) -> list[list[int]]:
    order = np.argsort(lengths, kind="stable").tolist()
    return [order[start : start + size] for start in range(0, len(order), size)]


class PairDataset(FairseqDataset):
    """Batches of pairs of like length, in the layout of fairseq's translation task."""

    def __init__(self, pairs: Sequence[Pair], with_targets: bool = True) -> None:
        self.pairs = pairs
        self.with_targets = with_targets
        if isinstance(pairs, RealPairs):
            self.source_sizes = self.target_sizes = pairs.split.lengths[pairs.indices] + np.int64(1)
        else:
            self.source_sizes = np.array([sum(map(len, pair.source)) + 1 for pair in pairs])
            self.target_sizes = np.array([sum(map(len, pair.target)) + 1 for pair in pairs])
        # Capped so that fairseq never refuses a long sentence: the generator passes it through.
        self.sizes = np.maximum(self.source_sizes, self.target_sizes).clip(max=MAX_WORDS + 1)

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> int:
        return index

    def size(self, index: int) -> int:
        return self.sizes[index]

    num_tokens = size

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.sizes[indices]

    def ordered_indices(self) -> np.ndarray:
        ties = np.random.permutation(len(self))
        return np.lexsort((ties, self.source_sizes, self.target_sizes))

    def collater(self, indices: list[int]) -> Batch:
        if not indices:
            return {}
        pairs = [self.pairs[index] for index in indices]
        target = pad_sentences([token_ids(pair.target) for pair in pairs])
        batch = {
            "id": torch.tensor(indices),
            "nsentences": len(pairs),
            "ntokens": int(self.target_sizes[indices].sum()),
            "net_input": {
                "src_tokens": pad_sentences([token_ids(pair.source) for pair in pairs]),
                "src_lengths": torch.from_numpy(self.source_sizes[indices]),
                "prev_output_tokens": shift_right(target),
                "styles": torch.tensor([pair.style for pair in pairs]),
            },
            "target": target if self.with_targets else None,
        }
        if pairs[0].relevance is not None:
            relevance = np.zeros(target.shape, np.float32)
            for row, pair in zip(relevance, pairs, strict=True):
                values = np.repeat(np.asarray(pair.relevance), list(map(len, pair.target)))
                row[: len(values)] = values
            batch["relevance"] = torch.from_numpy(relevance)
        return batch
