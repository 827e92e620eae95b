"""BLEU as sums of per-sentence counts, so that it can be logged in parts and resampled."""

import functools
from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import BLEU

ORDER = 4
COUNT_NAMES = [
    "length",
    "reference_length",
    *(f"{kind}{n}" for kind in ("matches", "total") for n in range(1, ORDER + 1)),
]


@functools.cache
def _scorer(tokenize: str) -> BLEU:
    return BLEU(tokenize=tokenize, force=True, effective_order=True)


def bleu_counts(output: str, references: Sequence[str], tokenize: str = "none") -> list[int]:
    """One sentence's counts, in the order of `COUNT_NAMES`."""
    score = _scorer(tokenize).sentence_score(output, references)
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def self_bleu_counts(
    outputs: Sequence[Sequence[int]], sources: Sequence[Sequence[int]]
) -> list[int]:
    """The summed counts of token ids against their sources'."""
    rows = [
        bleu_counts(" ".join(map(str, output)), [" ".join(map(str, source))])
        for output, source in zip(outputs, sources, strict=True)
    ]
    return np.sum(rows, axis=0).tolist()


def bleu(counts: Sequence[float] | np.ndarray) -> float:
    """sacrebleu's corpus BLEU of summed counts."""
    length, reference_length, *ngrams = map(int, counts)
    return BLEU.compute_bleu(
        ngrams[:ORDER], ngrams[ORDER:], length, reference_length, smooth_method="exp"
    ).score
