"""Scores of candidate rewrites. Higher is better, and a weighted sum of them picks the winner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.models.text_cnn import TextCnn


class Attempt(NamedTuple):
    """`output` is offered as `source` rewritten into `style`.

    `opposition`, where a scorer needs it, is how far each source word speaks against that style.
    """

    source: Words
    output: Words
    style: int
    opposition: Sequence[float] = ()


class Scorer(Protocol):
    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray: ...


@dataclass(frozen=True)
class StyleProbability:
    """The classifier's probability of the target style (Li et al., Eq. 8)."""

    classifier: TextCnn

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        log_probs = self.classifier.log_probs([token_ids(a.output) for a in attempts]).numpy()
        return np.exp(log_probs[np.arange(len(attempts)), [a.style for a in attempts]])


@dataclass(frozen=True)
class WeightedSum:
    terms: Sequence[tuple[float, Scorer]]

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        total = np.zeros(len(attempts))
        for weight, scorer in self.terms:
            if weight:
                total += weight * scorer(attempts)
        return total
