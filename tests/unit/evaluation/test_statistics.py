"""P-values, agreement and the trigram model, by hand."""

import math
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fairseq_styletx.evaluation.human.agreement import fleiss_kappa, ordinal_alpha
from fairseq_styletx.evaluation.judges import END, TrigramModel
from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.evaluation.t_tests import Spread, paired_test, welch_test


def test_p_values_by_hand():
    assert Score(2, np.array([-1, 0.5, 2, 3, 4.5, 3.9, 2.1])).p_value == (1 + 2) / (1 + 7)
    assert Score(0, np.zeros(9)).p_value == 1


def test_t_tests_by_hand():
    assert Spread.of([1, 3, 5]) == (3, 2, 3)
    # Only one group varies, so Welch's t has 2 degrees of freedom, where Student's has 5. With 2,
    # p = 1 - t / √(2 + t²), and here t = 2 / (2 / √3).
    expected = 2, 1 - math.sqrt(3 / 5)
    assert welch_test(Spread(3, 2, 3), Spread(1, 0, 4)) == pytest.approx(expected)
    assert paired_test([0, 2, 4]) == pytest.approx(expected)
    assert welch_test(Spread(3, 0, 3), Spread(1, 0, 3)) == paired_test([2, 2]) == (2, None)


def test_agreement_by_hand():
    ratings = np.array([[1, 1, 1], [1, 2, 2], [2, 2, 5], [5, 5, 5]])
    # 3 + 1 + 1 + 3 of 12 pairs agree, and by chance a third would.
    assert fleiss_kappa(ratings) == pytest.approx((8 / 12 - 1 / 3) / (1 - 1 / 3))
    # Neighbouring values are 4 ranks apart. Within items, 4 of 12 pairs are neighbours; of all 66
    # pairs, 32 are, and 16 are twice as far.
    assert ordinal_alpha(ratings) == pytest.approx(1 - (4 * 16 / 12) / ((32 * 16 + 16 * 64) / 66))
    for unmeasurable in (ratings[:, :1], np.full((4, 3), 5)):
        assert fleiss_kappa(unmeasurable) is ordinal_alpha(unmeasurable) is None


@given(arrays(int, (4, 3), elements=st.integers(1, 5)).filter(np.ptp))
def test_alpha_follows_krippendorffs_definition(ratings):
    counts = np.bincount(ratings.ravel())

    def distance(pair):
        low, high = sorted(pair)
        return (counts[low : high + 1].sum() - (counts[low] + counts[high]) / 2) ** 2

    within = np.mean([distance(pair) for item in ratings for pair in permutations(item, 2)])
    overall = np.mean(list(map(distance, permutations(ratings.ravel(), 2))))
    assert ordinal_alpha(ratings) == pytest.approx(1 - within / overall)


def test_kneser_ney_by_hand():
    model = TrigramModel([["a", "b"], ["a", "c"]])
    # b ends 1 of the 5 distinct bigrams; 4 words were seen, and there is one unseen.
    unigram = (1 - 0.75 + 0.75 * 4 / 5) / 5
    bigram = (1 - 0.75 + 0.75 * 2 * unigram) / 2
    assert model.probability(("b",)) == pytest.approx(unigram)
    assert model.probability(("never seen", "a", "b")) == pytest.approx(bigram)
    words = ["a", "b", "c", END, "unseen"]
    assert sum(model.probability(("a", "b", word)) for word in words) == pytest.approx(1)
