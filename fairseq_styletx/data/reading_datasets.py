"""Readings in batches, for training the check."""

from collections.abc import Collection, Sequence

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from fairseq_styletx.data.comparisons import AGAINST_STYLE, HARM, Comparison, Comparisons
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.data.example_datasets import SizedDataset
from fairseq_styletx.formats.corpus.readings import HARMS, LEFTOVER, USABLE, VERDICTS, Reading

UNKNOWN = -1.0


def collate_comparisons(rows: Sequence[Comparison]) -> dict[str, torch.Tensor]:
    return {
        "tokens": pad_sequence([torch.tensor(row.tokens) for row in rows], batch_first=True),
        "lengths": torch.tensor([len(row.tokens) for row in rows]),
        "by_meaning": torch.tensor([row.by_meaning for row in rows]),
    }


def token_labels(reading: Reading, row: Comparison) -> torch.Tensor:
    """(length, 2). A reader names only the worst fault, so the lesser kind is then unknown."""
    texts, words = (reading.source, reading.rewrite), (reading.source_words, reading.rewrite_words)
    quoted = [
        [(text.find(w), text.find(w) + len(w)) for w in own if w in text]
        for text, own in zip(texts, words, strict=True)
    ]
    marked = torch.tensor(
        [
            side >= 0 and any(start < last and first < end for first, last in quoted[side])
            for side, (start, end) in zip(row.sides, row.spans, strict=True)
        ]
    ).float()
    labels = torch.zeros(len(marked), 2)
    if reading.verdict in HARMS:
        labels[:, HARM], labels[:, AGAINST_STYLE] = marked if marked.any() else UNKNOWN, UNKNOWN
    elif reading.verdict != USABLE:
        is_known = reading.verdict == LEFTOVER and marked.any()
        labels[:, AGAINST_STYLE] = marked if is_known else UNKNOWN
    labels[torch.from_numpy(row.sides < 0)] = UNKNOWN
    return labels


class ReadingDataset(SizedDataset):
    def __init__(
        self, readings: Sequence[Reading], inputs: Comparisons, meaning_styles: Collection[str]
    ) -> None:
        self.readings = readings
        self.rows = [
            inputs.encode(r.source, r.rewrite, r.style, r.style in meaning_styles) for r in readings
        ]
        self.sizes = np.array([len(row.tokens) for row in self.rows])

    def collater(self, indices: list[int]) -> Batch:
        if not indices:
            return {}
        labels = [token_labels(self.readings[index], self.rows[index]) for index in indices]
        return {
            "id": torch.tensor(indices),
            "nsentences": len(indices),
            "ntokens": int(self.sizes[indices].sum()),
            "net_input": collate_comparisons([self.rows[index] for index in indices]),
            "verdicts": torch.tensor([VERDICTS.index(self.readings[i].verdict) for i in indices]),
            "token_labels": pad_sequence(labels, batch_first=True, padding_value=UNKNOWN),
        }
