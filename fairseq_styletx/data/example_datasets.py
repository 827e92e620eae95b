"""Aligned texts in batches: as a model's own tokens to train on, and as bytes to print."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from fairseq.data import Dictionary, FairseqDataset

from fairseq_styletx.data.datasets import Batch, pad_sentences
from fairseq_styletx.data.prompts import Encoded, Prompts
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.formats.corpus.examples import Example


class ByteDictionary(Dictionary):
    """Carries any text through fairseq's commands, which pass only token ids."""

    def __init__(self) -> None:
        super().__init__()
        for byte in range(256):
            self.add_symbol(f"<{byte}>")

    def ids(self, text: str) -> list[int]:
        return [UNK + 1 + byte for byte in text.encode(errors="replace")]

    def text(self, ids: Sequence[int]) -> str:
        return bytes(i - UNK - 1 for i in ids if UNK < i <= UNK + 256).decode(errors="replace")

    def string(self, tensor: torch.Tensor, *unused: object, **options: object) -> str:
        """fairseq prints a text on one line."""
        return " ".join(self.text(tensor.tolist()).splitlines())


class SizedDataset(FairseqDataset):
    sizes: np.ndarray

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> int:
        return index

    def size(self, index: int) -> int:
        return self.sizes[index]

    num_tokens = size

    def ordered_indices(self) -> np.ndarray:
        return np.lexsort((np.random.permutation(len(self)), self.sizes))


def collate(rows: Sequence[Encoded]) -> dict[str, torch.Tensor]:
    """Padded on the right, where a causal model never looks."""
    lengths = torch.tensor([len(row.tokens) for row in rows])
    width = int(lengths.max())
    tokens = torch.tensor([row.tokens + [0] * (width - len(row.tokens)) for row in rows])
    starts, ends = torch.tensor([[row.start, row.end] for row in rows]).T.unsqueeze(2)
    places = torch.arange(width)
    return {"tokens": tokens, "lengths": lengths, "is_target": (starts <= places) & (places < ends)}


class ExampleDataset(SizedDataset):
    def __init__(self, examples: Sequence[Example], prompts: Prompts) -> None:
        self.examples = examples
        self.rows = [prompts.encode(e.source, e.target, e.style) for e in examples]
        self.sizes = np.array([len(row.tokens) for row in self.rows])

    def collater(self, indices: list[int]) -> Batch:
        if not indices:
            return {}
        examples = [self.examples[index] for index in indices]
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": int(self.sizes[indices].sum()),
            "net_input": collate([self.rows[index] for index in indices]),
            "usable": torch.tensor([example.usable for example in examples]),
            "imitate": torch.tensor([example.imitate for example in examples]),
        }


class ByteDataset(SizedDataset):
    """Sources, and their references if all have one."""

    def __init__(self, sources: list[list[int]], targets: Sequence[list[int]] = ()) -> None:
        self.sources, self.targets = sources, targets
        # About the tokens of a model, and capped so that fairseq never refuses a long text.
        self.sizes = np.array([min(len(source) // 4 + 1, 100) for source in sources])

    def collater(self, indices: list[int]) -> dict[str, Any]:
        sources = [self.sources[index] for index in indices]
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "net_input": {
                "src_tokens": pad_sentences(sources),
                "src_lengths": torch.tensor([len(source) + 1 for source in sources]),
            },
            "target": pad_sentences([self.targets[i] for i in indices]) if self.targets else None,
        }
