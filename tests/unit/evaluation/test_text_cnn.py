"""The convolutional judge, on styles that differ only in the order of their words."""

from random import Random

import numpy as np
import pytest
import torch

from fairseq_styletx.evaluation import text_cnn
from fairseq_styletx.evaluation.judges import accuracy_by_style, style_judge


def sentences(count, seed):
    """`b` is rarer, and neither single words nor neighbouring pairs tell it from `a`."""
    rng = Random(seed)

    def sentence(first, last):
        return " ".join([rng.choice("klmn"), first, rng.choice("klmn"), last, rng.choice("klmn")])

    return {
        "a": [sentence(*rng.choice(["xy", "yx"])) for _ in range(3 * count)],
        "b": [sentence(*rng.choice(["xx", "yy"])) for _ in range(count)],
    }


@pytest.fixture(scope="module", autouse=True)
def narrow():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_cnn, "EMBED_DIM", 32)
        patch.setattr(text_cnn, "FILTERS", 32)
        yield


@pytest.fixture(scope="module")
def judge():
    return style_judge(sentences(40, 0), "text-cnn")


def test_it_learns_what_only_a_window_of_three_words_shows(judge):
    assert accuracy_by_style(judge.predict, sentences(40, 1)) == {"a": 100, "b": 100}


def test_a_verdict_does_not_depend_on_the_other_lines(judge):
    lines = ["k x l y m", "", "never seen", "k x " * 1000]
    alone = np.concatenate([judge.predict_proba([line]) for line in lines])
    assert judge.predict_proba(lines) == pytest.approx(alone, abs=1e-6)


def test_it_neither_follows_nor_moves_the_callers_seed(monkeypatch):
    monkeypatch.setattr(text_cnn, "LEAST_UPDATES", 1)
    found = []
    for seed in (1, 2):
        state = torch.manual_seed(seed).get_state()
        found.append(style_judge(sentences(5, 0), "text-cnn").predict_proba(["k x l y m"]))
        assert torch.equal(torch.get_rng_state(), state)
    assert np.array_equal(*found)
