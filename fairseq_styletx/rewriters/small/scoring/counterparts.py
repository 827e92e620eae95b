"""Which word of one style stands for which of another, found without any paired sentence.

Each style uses some words more than the other does. Optimal transport matches one style's surplus
to the other's, so that a word's counterpart fills the same places about as often, and is perhaps
spelt alike.
"""

import math
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np
from ot.unbalanced import sinkhorn_unbalanced
from rapidfuzz import process
from rapidfuzz.distance import Indel
from sklearn.preprocessing import normalize

from fairseq_styletx.rewriters.small.scoring.word_vectors import slot_vectors

MOST_SENTENCES, MOST_WORDS, LEAST_COUNT = 20_000, 1200, 3
# Unrelated words share about this much of their letters.
CHANCE_SPELLING, SPELLING_WEIGHT = 0.45, 1.2
ENTROPY, MASS_STRICTNESS = 0.04, 0.3
# A match must be surer the less else speaks for it: being each other's first choice, being spelt
# alike, or being so common that the words' uses are well known.
LEAST_SIMILARITY, SIMILAR, VERY_SIMILAR = 0.25, 0.5, 0.6
ALIKE_SPELLING, COMMON = 0.55, 100
# In dialects, words spelt like their counterparts are this share of the words that have one, and
# of all words. Sentiment corpora gave up to 0.27 for the first, and registers 0.41 or more.
DIALECT_SHARE, DIALECT_MASS = 0.33, 0.02


class Counterpart(NamedTuple):
    """`word` stands for the other style's `counterpart`, in `mass` of its own style's words."""

    word: Any
    counterpart: Any
    mass: float
    # The share of the counterpart's own uses that this accounts for. It may pass 1.
    share: float
    spelling: float


def surplus(own: Counter[Hashable], other: Counter[Hashable]) -> dict[Hashable, float]:
    """How much more frequent each word is in `own`, less one standard error."""
    total, scale = own.total(), own.total() / other.total()
    found = {}
    for word, count in own.items():
        expected = other[word] * scale
        excess = count - expected - math.sqrt(count + expected * scale)
        if excess > 0 and count >= max(LEAST_COUNT, 1.5 * expected):
            found[word] = excess / total
    return dict(sorted(found.items(), key=lambda item: -item[1])[:MOST_WORDS])


def _match(
    own: Counter[Hashable],
    other: Counter[Hashable],
    vectors: Mapping[Hashable, np.ndarray],
    spell: Callable[[Any], str],
) -> list[Counterpart]:
    supply, demand = surplus(own, other), surplus(other, own)
    if not supply or not demand:
        return []
    # Centring removes what the words of one style share for being of that style.
    left, right = (np.array([vectors[word] for word in side]) for side in (supply, demand))
    usage = normalize(left - left.mean(0)) @ normalize(right - right.mean(0)).T
    texts = [[spell(word).casefold() for word in side] for side in (supply, demand)]
    spelling = process.cdist(texts[0], texts[1], scorer=Indel.normalized_similarity)
    similarity = usage + SPELLING_WEIGHT * (spelling - CHANCE_SPELLING).clip(min=0)
    masses = (np.array(list(side.values())) / sum(supply.values()) for side in (supply, demand))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Of slow convergence, which moves no first choice.
        costs = similarity.max() - similarity.astype(float)
        plan = sinkhorn_unbalanced(*masses, costs, ENTROPY, MASS_STRICTNESS, numItermax=100)
    found, counterparts, admirers, total = [], list(demand), plan.argmax(0), other.total()
    for row, ((word, mass), column) in enumerate(zip(supply.items(), plan.argmax(1), strict=True)):
        is_mutual, is_common = admirers[column] == row, own[word] > COMMON
        least = (
            LEAST_SIMILARITY if is_mutual and is_common else SIMILAR if is_common else VERY_SIMILAR
        )
        is_respelt = (
            spelling[row, column] >= ALIKE_SPELLING and usage[row, column] >= LEAST_SIMILARITY
        )
        if is_respelt or ((is_mutual or is_common) and similarity[row, column] >= least):
            partner = counterparts[column]
            share = mass * total / other[partner]
            found.append(Counterpart(word, partner, mass, share, float(spelling[row, column])))
    return found


def find_counterparts(
    sentences: Sequence[Sequence[Sequence[Hashable]]], spell: Callable[[Any], str]
) -> dict[tuple[int, int], list[Counterpart]]:
    """From each style's sentences, the counterparts in each style of each other's words."""
    vectors = slot_vectors(sentence for style in sentences for sentence in style)
    counts = [Counter(word for sentence in style for word in sentence) for style in sentences]
    return {
        (own, other): _match(counts[own], counts[other], vectors, spell)
        for own, other in permutations(range(len(sentences)), 2)
    }


def are_dialects(tables: Mapping[tuple[int, int], Sequence[Counterpart]]) -> bool:
    """Whether the styles say the same in other words, rather than say different things.

    The sign of it is that many counterparts are spelt alike.
    """
    found = [counterpart for table in tables.values() for counterpart in table]
    alike = sum(c.mass for c in found if c.spelling >= ALIKE_SPELLING)
    least = max(DIALECT_SHARE * sum(c.mass for c in found), DIALECT_MASS * len(tables))
    return alike >= least
