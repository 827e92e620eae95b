"""Word mover's distance (Kusner et al., 2015; Li et al., Eq. 7)."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import ot

from fairseq_styletx.rewriters.small.scoring.candidates import WordAttempt


class WordMoversDistance:
    """The exact cost of turning one sentence's words into another's.

    Moving between two words costs the distance of their unit vectors over √2: 0 for the same word
    and 1 for unrelated ones, the scale of a probability. A word without a vector is unrelated to
    every other.
    """

    def __init__(self, vectors: Mapping[Hashable, np.ndarray]) -> None:
        self.vectors = vectors
        self.no_vector = np.zeros_like(next(iter(vectors.values()), np.zeros(1)))

    def __call__(self, first: Sequence[Hashable], second: Sequence[Hashable]) -> float:
        if not first or not second:
            return float(len(first) != len(second))
        # The cost is a metric, so mass that both sides have stays put and only the rest is solved.
        surplus: Counter[Hashable] = Counter()
        for word in first:
            surplus[word] += len(second)
        for word in second:
            surplus[word] -= len(first)
        supply, demand = +surplus, -surplus
        if not supply:
            return 0.0
        origins, ends = (
            np.array([self.vectors.get(word, self.no_vector) for word in side])
            for side in (supply, demand)
        )
        costs = np.sqrt((1 - origins @ ends.T).clip(min=0), dtype=np.float64)
        masses = (np.array(list(side.values()), np.float64) for side in (supply, demand))
        total = ot.emd2(*masses, costs, center_dual=False, check_marginals=False)
        return float(total) / (len(first) * len(second))


@dataclass(frozen=True)
class Closeness:
    """Minus the word mover's distance from the source (Li et al., Eq. 6)."""

    distance: WordMoversDistance

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        return -np.array([self.distance(a.output, a.source) for a in attempts])
