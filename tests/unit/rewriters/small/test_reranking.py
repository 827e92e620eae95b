"""Constraints, reranking and statuses, over a search whose beam is given."""

import copy
import math
from dataclasses import dataclass, field
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx import StyleTransfer
from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.models.text_cnn import TextCnn, TextCnnConfig
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.rewriters.small import rewriter as backend
from fairseq_styletx.rewriters.small.constraints import find_facts, undo_edits
from fairseq_styletx.rewriters.small.generation.decoding import Decoding
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.rewriters.small.scoring.candidates import WordAttempt
from fairseq_styletx.rewriters.small.scoring.opposition import Opposition
from fairseq_styletx.rewriters.small.scoring.terms import (
    KeptContent,
    LeftoverClauses,
    Leftovers,
    Repeats,
    StyleLogProbability,
    few_edits,
    word_surprisal,
)
from fairseq_styletx.storage.card import Card
from fairseq_styletx.text.segmentation import MAX_WORDS
from tests.support.helpers import tiny_corpus

WORDS = ["the", "soup", "tea", "was", "bad", "good", "fine", "Ann", "5", "0", ","]
POSITIVE = 1


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return tiny_corpus(tmp_path_factory.mktemp("reviews"), WORDS, ["negative", "positive"])


@pytest.fixture(scope="module")
def classifier(corpus):
    """The margin for positive is the best word's worth less the worst's."""
    model = TextCnn(TextCnnConfig(embed_dim=1, filters=2, max_filter_width=1), corpus).eval()
    model.requires_grad_(False).embed_tokens.weight.zero_()
    for word, worth in {"bad": -4, "0": -4, "fine": 1, "good": 6}.items():
        model.embed_tokens.weight[corpus.vocabulary.index(word)] = worth
    model.convolutions[0].weight[:, 0, 0] = torch.tensor([-1.0, 1.0])
    model.output.weight.copy_(torch.eye(2))
    return model


@pytest.fixture(scope="module")
def opposition(corpus, classifier):
    return Opposition(classifier, corpus.vocabulary.count)


def test_an_unsure_classifier_is_sharpened_to_the_usual_scale(corpus, classifier, opposition):
    unsure = copy.deepcopy(classifier)
    unsure.output.weight.div_(4)
    assert opposition.sharpness == 1
    # The most telling word now has a margin of 6 / 4.
    assert Opposition(unsure, corpus.vocabulary.count).sharpness == pytest.approx(4.5 / 1.5)


@dataclass
class GivenBeam:
    """Stands in for search. An output that is not in the beam has a log-probability of -1."""

    found: list[Hypothesis]
    forced: list[list[int]] = field(default_factory=list)
    decoding: Decoding = field(default_factory=Decoding)

    @property
    def beam(self):
        return len(self.found)

    def rewrite(self, sources, styles, penalties):
        return [self.found for _ in sources]

    def force(self, sources, outputs, styles):
        self.forced += outputs
        return [(Hypothesis(output, [-1.0]), None) for output in outputs]


@pytest.fixture
def backend_over(corpus, classifier, opposition, monkeypatch):
    def backend_over(search, **options):
        monkeypatch.setattr(backend, "Generator", lambda *unused: search)
        networks = SimpleNamespace(
            corpus=corpus,
            rewriter=None,
            classifier=classifier,
            opposition=opposition,
            options=SmallOptions(classifier="given", rerank_style=1, **options),
        )
        return backend.SmallRewriter(networks)

    return backend_over


@pytest.fixture
def rewrite(corpus, backend_over):
    def rewrite(text, beam, **options):
        _, *outputs = corpus.vocabulary.parse([text, *beam])
        search = GivenBeam(
            [Hypothesis(s.ids, [p]) for s, p in zip(outputs, beam.values(), strict=True)]
        )
        model = backend_over(search, rerank_leftover=1, rerank_edits=1, rerank_content=1)
        return StyleTransfer(model, Card()).transfer(text, "positive", nbest=9, **options)

    return rewrite


def test_each_term_by_hand(corpus, opposition):
    source, output = (
        [word.ids for word in sentence.words]
        for sentence in corpus.vocabulary.parse(["the soup was bad bad", "the was good the bad"])
    )
    attempts = [
        WordAttempt(source, output, POSITIVE, [0, 0, 0, 1, 1]),
        WordAttempt(source[:4], output[:3], POSITIVE, [0, 0, 0, 1]),
    ]
    assert StyleLogProbability(opposition)(attempts) == pytest.approx(
        -np.log1p(np.exp([-2, -6])), abs=1e-6
    )
    assert Leftovers(opposition)(attempts) == pytest.approx([-1, 0], abs=1e-5)
    assert few_edits(attempts).tolist() == [-3, -2]
    # All 15 symbols count as seen once. Dropping "soup" costs its surprisal, and "bad" is free.
    assert KeptContent(word_surprisal(corpus.vocabulary))(attempts)[1] == pytest.approx(
        -math.log(15), abs=1e-4
    )


def test_hidden_words_oppose_and_negated_ones_are_excused(corpus, opposition):
    [sentence] = corpus.vocabulary.parse(["bad tea 0 good"])
    words = [word.ids for word in sentence.words]
    assert opposition([words], [POSITIVE])[0] == pytest.approx([1, 0, 1, 0])
    assert Leftovers(opposition)([WordAttempt(words, words, POSITIVE)]) == pytest.approx([-1])


def test_a_clause_counts_by_itself_however_strong_the_others(corpus, opposition):
    texts = ["good soup , bad tea , 0", "good soup , fine tea", "bad tea"]
    attempts = [WordAttempt([], s.word_ids, POSITIVE) for s in corpus.vocabulary.parse(texts)]
    assert LeftoverClauses(opposition, corpus.vocabulary)(attempts).tolist() == [-2, 0, 0]


def test_only_new_repeats_cost():
    a, b = (4,), (5,)
    attempts = [
        WordAttempt([a, b], [b, b, b], 0),
        WordAttempt([a, a], [a, a, b], 0),
        WordAttempt([a], [b, b], 0),
    ]
    assert Repeats(lambda word: word[0])(attempts).tolist() == [-10, 0, -5]


BEAM = {"the tea was good": -0.1, "the soup was fine": -0.5, "the soup was good": -1.5}


def test_reranking_prefers_the_rewrite_that_keeps_the_content(rewrite):
    assert rewrite("the soup was bad", BEAM, rerank=False).text == "the tea was good"
    result = rewrite("the soup was bad", BEAM)
    assert (result.text, result.status) == ("the soup was fine", "rewritten")
    assert result.sentences[0].rewrites[0].score == pytest.approx(
        -0.5 - math.log1p(math.exp(-1)) - 1, abs=1e-3
    )
    assert sorted(r.text for r in result.sentences[0].rewrites) == sorted(
        [*BEAM, "the soup was bad"]
    )


@pytest.mark.parametrize(
    ("strength", "word", "status"),
    [
        (0, "bad", "skipped"),
        (0.1, "bad", "not_moved"),
        (0.5, "fine", "rewritten"),
        (1, "good", "rewritten"),
    ],
)
def test_strength_trades_content_for_style(rewrite, strength, word, status):
    result = rewrite("the soup was bad", BEAM, strength=strength)
    assert (result.text, result.status) == (f"the soup was {word}", status)


@pytest.mark.parametrize(("finalists", "forced"), [(1, []), (2, ["the soup was bad"])])
def test_the_model_scores_the_source_only_if_it_may_be_a_finalist(
    corpus, backend_over, finalists, forced
):
    good, poor = corpus.vocabulary.parse(["the soup was good", "good"])
    search = GivenBeam([Hypothesis(good.ids, [-1.0]), Hypothesis(poor.ids, [-1.0])])
    weights = {"rerank_leftover": 0, "rerank_edits": 2, "rerank_content": 0}
    pipeline = backend_over(search, finalists=finalists / search.beam, **weights).pipeline(
        RewriteOptions()
    )
    [outcome] = pipeline.run([pipeline.request("the soup was bad", "positive")])
    # The source has a margin of -4 and, once scored, a log-probability of -1. "good" has 4 edits.
    assert [r.score for r in outcome.ranking] == pytest.approx([-3, -5][:finalists], abs=0.03)
    assert [corpus.vocabulary.sentence(tokens).text for tokens in search.forced] == forced


def test_a_sentence_in_the_style_is_left_alone_unless_said_not_to_be(rewrite):
    result = rewrite("tea  was fine", {"tea was good": 0})
    assert (result.text, result.status) == ("tea  was fine", "already_in_style")
    assert (
        rewrite("tea was fine", {"tea was good": 0}, rerank=False, source="negative").text
        == "tea was good"
    )


def test_a_rewrite_that_misses_the_style_is_flagged(rewrite):
    result = rewrite("the soup was bad", {"soup was bad": 0}, rerank=False)
    assert (result.text, result.status) == ("soup was bad", "not_moved")


@pytest.mark.parametrize("text", ["", "  ", "bad " * (MAX_WORDS + 1)])
def test_empty_and_overlong_lines_pass_through(rewrite, caplog, text):
    result = rewrite(text, BEAM)
    assert (result.text, result.status) == (text, "skipped")
    assert ("101 words was left unchanged" in caplog.text) == bool(text.strip())


@pytest.mark.parametrize(
    ("text", "output", "keep", "expected"),
    [
        ("the soup was bad", "the tea was good", ["Soup"], "the soup was good"),
        ("the soup bad", "the tea good", ["soup"], "the soup good"),
        ("the soup was bad", "the fine soup was good", ["the soup"], "the soup was good"),
        ("the soup was bad", "the soup was good", ["bad"], "the soup was bad"),
        ("the Ann was bad", "the was good", [], "the Ann was good"),
        ("5 tea was bad www.x.org", "tea was good", [], "5 tea was bad www.x.org"),
        ("the tea was 0", "the tea was good", [], "the tea was good"),
    ],
)
def test_kept_words_survive(rewrite, text, output, keep, expected):
    assert rewrite(text, {output: 0}, rerank=False, keep=keep).text == expected


def test_facts_are_numbers_addresses_and_names():
    words = ["We", "paid", "$5", "at", "Luigi's", ".", "It", "was", "BAD", "https://x.org", "a@b.c"]
    assert find_facts(words) == [2, 4, 9, 10]


@given(st.lists(st.integers(0, 4), min_size=3), st.lists(st.integers(0, 4)), st.data())
def test_a_kept_stretch_is_in_any_output(source, output, data):
    start = data.draw(st.integers(0, len(source) - 1))
    end = data.draw(st.integers(start + 1, len(source)))
    undone = undo_edits([(t,) for t in source], [(t,) for t in output], [(start, end)])
    assert bytes(source[start:end]) in bytes(token_ids(undone))


def test_a_word_spelt_from_new_pieces_is_undone():
    source = [(4,), (5, 6), (7,), (8,)]
    assert undo_edits(source, [(9,), (9, 6), (7,), (8,)], []) == [(9,), (5, 6), (7,), (8,)]
