"""A candidate rewrite as a small model's words, and a term of its score. Higher is better."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from fairseq_styletx.data.sentence import Words, token_ids
from fairseq_styletx.models.text_cnn import TextCnn


class WordAttempt(NamedTuple):
    """`output` is offered as `source` rewritten into `style`.

    `opposition`, where a scorer needs it, is how far each source word speaks against that style.
    """

    source: Words
    output: Words
    style: int
    opposition: Sequence[float] = ()


class Term(Protocol):
    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray: ...


@dataclass(frozen=True)
class StyleProbability:
    """The classifier's probability of the target style (Li et al., Eq. 8)."""

    classifier: TextCnn

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        log_probs = self.classifier.log_probs([token_ids(a.output) for a in attempts]).numpy()
        return np.exp(log_probs[np.arange(len(attempts)), [a.style for a in attempts]])
