"""The chance that a rewrite is usable: a logistic regression on its named features."""

import math

from fairseq_styletx.pipeline.results import Rewrite, Status
from fairseq_styletx.storage.card import Coefficients
from fairseq_styletx.text.segmentation import rough_words

# A judge's probability is taken to be at least this far from 0 and 1.
LEAST_DOUBT = 1e-3


def evidence(rewrite: Rewrite, style: str, status: Status) -> dict[str, float]:
    """The scorers' features, and those that any model's rewrite has."""
    chance = 0.5 if rewrite.probability is None else rewrite.probability
    chance = min(max(chance, LEAST_DOUBT), 1 - LEAST_DOUBT)
    return rewrite.features | {
        "intercept": 1.0,
        f"to {style}": 1.0,
        "judge's log-odds": math.log(chance / (1 - chance)),
        "log of length": math.log1p(len(rough_words(rewrite.text))),
        "left alone": float(status in ("already_in_style", "neutral")),
        "failed to change": float(status in ("rewritten", "not_moved") and not rewrite.edits),
    }


def confidence(coefficients: Coefficients, rewrite: Rewrite, style: str, status: Status) -> float:
    features = evidence(rewrite, style, status).items()
    log_odds = sum(coefficients.get(name, 0.0) * value for name, value in features)
    return round((1 + math.tanh(log_odds / 2)) / 2, 3)
