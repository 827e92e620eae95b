"""P-values and the trigram model, by hand."""

import numpy as np
import pytest

from fairseq_styletx.evaluation.judges import END, TrigramModel
from fairseq_styletx.evaluation.metrics import Score


def test_p_values_by_hand():
    assert Score(2, np.array([-1, 0.5, 2, 3, 4.5, 3.9, 2.1])).p_value == (1 + 2) / (1 + 7)
    assert Score(0, np.zeros(9)).p_value == 1


def test_kneser_ney_by_hand():
    model = TrigramModel([["a", "b"], ["a", "c"]])
    # b ends 1 of the 5 distinct bigrams; 4 words were seen, and there is one unseen.
    unigram = (1 - 0.75 + 0.75 * 4 / 5) / 5
    bigram = (1 - 0.75 + 0.75 * 2 * unigram) / 2
    assert model.probability(("b",)) == pytest.approx(unigram)
    assert model.probability(("never seen", "a", "b")) == pytest.approx(bigram)
    words = ["a", "b", "c", END, "unseen"]
    assert sum(model.probability(("a", "b", word)) for word in words) == pytest.approx(1)
