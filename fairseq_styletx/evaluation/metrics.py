"""Scores of a system's outputs, with bootstrap intervals."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

import numpy as np
from sacrebleu.metrics import CHRF

from fairseq_styletx.evaluation.protocols import HEADINGS
from fairseq_styletx.text.bleu import bleu

RESAMPLES = 1000
PERCENTAGES = ["accuracy", "similarity", "fluency", "j", "unchanged"]
_CHRF = CHRF()

# For each quantity, one row per sentence of a direction.
Measurements = dict[str, np.ndarray]


@dataclass(frozen=True)
class Score:
    """A figure, and what it came to on each bootstrap resample of the sentences."""

    value: float
    draws: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval."""
        low, high = np.percentile(self.draws, [2.5, 97.5]).tolist()
        return low, high

    @property
    def p_value(self) -> float:
        """Of a paired difference: how often resampling alone strays as far, either way."""
        as_far = np.abs(self.draws - self.value) >= abs(self.value)
        return (1 + int(as_far.sum())) / (1 + len(self.draws))

    def __sub__(self, other: "Score") -> "Score":
        """A paired difference, if both are of the same sentences."""
        return Score(self.value - other.value, self.draws - other.draws)

    def __format__(self, spec: str) -> str:
        low, high = self.interval
        return f"{self.value:{spec}} ±{(high - low) / 2:{spec.lstrip('+')}}"


def chrf_counts(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> list[list[int]]:
    """Each sentence's counts, by the method that sacrebleu's own significance tests use."""
    return _CHRF._extract_corpus_statistics(outputs, references)


def chrf(counts: np.ndarray) -> float:
    return _CHRF._compute_score_from_stats(counts.tolist()).score


def summarise(directions: Sequence[Measurements]) -> dict[str, float]:
    """Every score that the measurements allow.

    Directions count equally, as in the papers. Perplexity is over all their tokens.
    """
    measured = set.intersection(*map(set, directions))

    def percentage(name: str) -> float:
        return 100 * fmean(direction[name].mean() for direction in directions)

    def from_counts(name: str, formula: Callable[[np.ndarray], float]) -> float:
        return fmean(formula(direction[name].sum(0)) for direction in directions)

    def total(name: str) -> float:
        return sum(direction[name].sum() for direction in directions)

    scores = {name: percentage(name) for name in PERCENTAGES if name in measured}
    scores |= {name: from_counts(name, bleu) for name in ("bleu", "self_bleu") if name in measured}
    if "chrf" in measured:
        scores["chrf"] = from_counts("chrf", chrf)
    if "wmd" in measured:
        scores["wmd"] = percentage("wmd") / 100
    if "log_prob" in measured:
        scores["perplexity"] = math.exp(-total("log_prob") / max(1, total("tokens")))
    if "accuracy" in measured:
        scores["self_g2"] = math.sqrt(scores["accuracy"] * scores["self_bleu"])
        if "bleu" in measured:
            scores["g2"] = math.sqrt(scores["accuracy"] * scores["bleu"])
            scores["h2"] = harmonic_mean([scores["accuracy"], scores["bleu"]])
    return {name: scores[name] for name in HEADINGS if name in scores}


def with_intervals(directions: Sequence[Measurements]) -> dict[str, Score]:
    """The seed is fixed, so all systems get the same resamples."""
    rng = np.random.default_rng(0)

    def resample(direction: Measurements) -> Measurements:
        count = len(direction["unchanged"])
        drawn = rng.integers(count, size=count)
        return {name: rows[drawn] for name, rows in direction.items()}

    draws = [summarise(list(map(resample, directions))) for _ in range(RESAMPLES)]
    return {
        name: Score(value, np.array([draw[name] for draw in draws]))
        for name, value in summarise(directions).items()
    }
