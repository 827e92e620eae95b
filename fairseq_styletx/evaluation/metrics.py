"""Scores of a system's outputs, with bootstrap intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, harmonic_mean

import numpy as np
from sacrebleu.metrics import BLEU

from fairseq_styletx.evaluation.inputs import Direction
from fairseq_styletx.evaluation.judges import TrigramModel, style_judge
from fairseq_styletx.scoring.bleu import bleu, bleu_counts
from fairseq_styletx.scoring.distance import WordMoversDistance
from fairseq_styletx.scoring.word_vectors import count_word_vectors

RESAMPLES = 1000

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

    def __sub__(self, other: "Score") -> "Score":
        """A paired difference, if both are of the same sentences."""
        return Score(self.value - other.value, self.draws - other.draws)

    def __format__(self, spec: str) -> str:
        low, high = self.interval
        return f"{self.value:{spec}} ±{(high - low) / 2:{spec.lstrip('+')}}"


class Judges:
    def __init__(self, training_sentences: Mapping[str, Sequence[str]], tokenize: str) -> None:
        self.tokenize = tokenize
        self._tokenizer = BLEU(tokenize=tokenize).tokenizer
        self.style = style_judge(training_sentences)
        words = {style: list(map(self.words, lines)) for style, lines in training_sentences.items()}
        self.language_models = {style: TrigramModel(lines) for style, lines in words.items()}
        vectors = count_word_vectors(line for lines in words.values() for line in lines)
        self.distance = WordMoversDistance(vectors)

    def words(self, line: str) -> list[str]:
        return self._tokenizer(line).split()

    def measure(self, direction: Direction, outputs: list[str]) -> Measurements:
        language_model = self.language_models[direction.target_style]
        pairs = list(zip(map(self.words, outputs), map(self.words, direction.sources), strict=True))
        measurements = {
            "in_style": self.style.predict(outputs) == direction.target_style,
            "unchanged": [output == source for output, source in pairs],
            "distance": [self.distance(output, source) for output, source in pairs],
            "log_prob": [language_model.log_prob(output) for output, _ in pairs],
            "tokens": [len(output) + 1 for output, _ in pairs],
        }
        for name, references in [
            ("self_bleu", [direction.sources]),
            ("bleu", direction.references),
        ]:
            if references:
                measurements[name] = [
                    bleu_counts(output, lines, self.tokenize)
                    for output, *lines in zip(outputs, *references, strict=True)
                ]
        return {name: np.array(rows) for name, rows in measurements.items()}


def summarise(directions: Sequence[Measurements]) -> dict[str, float]:
    """Directions count equally, as in the papers. Perplexity is over all their tokens."""

    def mean(name: str) -> float:
        return fmean(direction[name].mean() for direction in directions)

    def total(name: str) -> float:
        return sum(direction[name].sum() for direction in directions)

    def mean_bleu(name: str) -> float:
        return fmean(bleu(direction[name].sum(0)) for direction in directions)

    accuracy, self_bleu = 100 * mean("in_style"), mean_bleu("self_bleu")
    scores = {"accuracy": accuracy}
    if all("bleu" in direction for direction in directions):
        score = mean_bleu("bleu")
        scores |= {
            "bleu": score,
            "g2": math.sqrt(accuracy * score),
            "h2": harmonic_mean([accuracy, score]),
        }
    return scores | {
        "self_bleu": self_bleu,
        "self_g2": math.sqrt(accuracy * self_bleu),
        "wmd": mean("distance"),
        "perplexity": math.exp(-total("log_prob") / total("tokens")),
        "unchanged": 100 * mean("unchanged"),
    }


def with_intervals(directions: Sequence[Measurements]) -> dict[str, Score]:
    """The seed is fixed, so all systems get the same resamples."""
    rng = np.random.default_rng(0)

    def resample(direction: Measurements) -> Measurements:
        count = len(direction["tokens"])
        drawn = rng.integers(count, size=count)
        return {name: rows[drawn] for name, rows in direction.items()}

    draws = [summarise(list(map(resample, directions))) for _ in range(RESAMPLES)]
    return {
        name: Score(value, np.array([draw[name] for draw in draws]))
        for name, value in summarise(directions).items()
    }
