"""Lengths, repeats and sampling, against enumerating every sentence of a two-word language."""

import itertools
import math
from collections import Counter

import pytest
import torch

from fairseq_styletx.data.datasets import pad_sentences
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.rewriters.small.generation.decoding import Decoding, Sampling
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.generation.search import Search, beam_search
from tests.support.helpers import tiny_corpus
from tests.support.tiny_models import tiny_editor

SOURCES = ["a", "aba"]
STYLES = torch.tensor([1, 0])


def ids(text):
    return [4 + "ab".index(letter) for letter in text]


def texts(hypotheses):
    return ["".join("ab"[token - 4] for token in h.tokens) for h in hypotheses]


def every(*lengths):
    return {"".join(letters) for n in lengths for letters in itertools.product("ab", repeat=n)}


@pytest.fixture
def model(tmp_path):
    return tiny_editor(tiny_corpus(tmp_path, "ab", "xy"))


def search(model, beam, decoding, prunes=True, merge_after=0):
    source = pad_sentences(list(map(ids, SOURCES)))
    return beam_search(model, source, STYLES, Search(beam, 0, merge_after, decoding), None, prunes)


NO_PAIR_TWICE = {*every(1, 2), "aab", "aba", "abb", "baa", "bab", "bba"}


@pytest.mark.parametrize("prunes", [True, False])
@pytest.mark.parametrize(
    ("decoding", "expected"),
    [
        (Decoding(0, 2), [every(1, 2)] * 2),
        (Decoding(1, 1), [every(1, 2), every(1, 2, 3, 4)]),
        (Decoding(1, 1, least_length=3), [every(3), every(3, 4)]),
        (Decoding(keeps_length=True), [every(1), every(3)]),
        (Decoding(no_repeat=1), [{"a", "b", "ab", "ba"}] * 2),
        (Decoding(0, 3, no_repeat=2), [NO_PAIR_TWICE] * 2),
        (Decoding(least_length=3, no_repeat=1), [set()] * 2),
    ],
)
def test_a_wide_beam_finds_all_that_is_allowed_and_nothing_else(model, decoding, expected, prunes):
    found = search(model, 40, decoding, prunes)
    assert [set(texts(hypotheses)) for hypotheses in found] == expected
    for source, wanted in zip(SOURCES, expected, strict=True):
        assert {t for t in every(*range(6)) if decoding.allows(ids(source), ids(t))} == wanted


def test_hypotheses_with_different_pasts_are_not_merged_if_repeats_are_forbidden(model):
    found, _ = search(model, 40, Decoding(0, 3, no_repeat=2), merge_after=1)
    assert set(texts(found)) == NO_PAIR_TWICE


def test_two_unknown_words_are_no_repeat(model):
    model.output_bias.data[UNK] = 50
    model.copy_gate = None
    [[best]] = Generator(model, decoding=Decoding(no_repeat=1)).rewrite([[6, 7]], [0])
    assert best.tokens[:2] == [6, 7]


@pytest.mark.parametrize(
    ("sampling", "expected"),
    [
        (Sampling(), [0.1, 0.4, 0, 0.2, 0.3]),
        (Sampling(temperature=0.5), [1 / 30, 16 / 30, 0, 4 / 30, 9 / 30]),
        (Sampling(top_k=2), [0, 4 / 7, 0, 0, 3 / 7]),
        (Sampling(top_p=0.75), [0, 4 / 9, 0, 2 / 9, 3 / 9]),
        (Sampling(top_k=2, top_p=0.5), [0, 1, 0, 0, 0]),
    ],
)
def test_a_draw_has_the_probabilities_asked_for(sampling, expected):
    scores = torch.tensor([1.0, 4, 0, 2, 3]).log().expand(20_000, -1)
    shares = (sampling.draw(scores).bincount(minlength=5) / len(scores)).tolist()
    assert shares == pytest.approx(expected, abs=0.015)
    assert [share == 0 for share in shares] == [share == 0 for share in expected]


@pytest.mark.parametrize("prunes", [True, False])
def test_samples_come_as_often_as_the_model_scores_them(model, prunes):
    """Of two words, each drawn from the model's shares of a and b alone."""
    decoding = Decoding(0, 2, least_length=2)
    samples = search(model, 3000, decoding._replace(sampling=Sampling()), prunes, merge_after=1)
    for hypotheses, drawn in zip(search(model, 4, decoding), samples, strict=True):
        scores = dict(zip(texts(hypotheses), (h.log_probs for h in hypotheses), strict=True))
        counts = Counter(texts(drawn))
        assert counts.keys() == scores.keys()
        for text, (first, second, _) in scores.items():
            firsts = sum(math.exp(scores[letter + "a"][0]) for letter in "ab")
            seconds = sum(math.exp(scores[text[0] + letter][1]) for letter in "ab")
            share = math.exp(first + second) / firsts / seconds
            assert counts[text] / 3000 == pytest.approx(share, abs=0.03)
        assert drawn[0].log_probs == pytest.approx(scores[texts(drawn)[0]], abs=1e-5)


def test_sampling_with_no_way_on_finds_nothing(model):
    assert search(model, 3, Decoding(least_length=3, no_repeat=1, sampling=Sampling())) == [[], []]
