"""What every rewriter must satisfy, and the classifier and checkpoints."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.data.datasets import pad_sentences, shift_right
from fairseq_styletx.data.prefixes import Prefixes
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.models.shortlist import Shortlist
from tests.support.helpers import tiny_corpus
from tests.support.tiny_models import REWRITERS, tiny_classifier, tiny_language_model

SOURCES = [[4, 5, 6], [7, 8, 9, 10, 11, 3, 12], [13]]
TARGETS = [[4, 14, 6, 15], [7, 8], [13, 13, 5, 5, 6, 7]]
STYLES = torch.tensor([0, 2, 1])


@pytest.fixture(params=REWRITERS)
def model(request, corpus):
    return REWRITERS[request.param](corpus)


def log_probs(model, sources, targets, styles):
    return model(pad_sentences(sources), shift_right(pad_sentences(targets)), styles).log_probs


def test_padding_and_batch_mates_change_nothing(model):
    together = log_probs(model, SOURCES, TARGETS, STYLES)
    for row, (source, target) in enumerate(zip(SOURCES, TARGETS, strict=True)):
        alone = log_probs(model, [source], [target], STYLES[row : row + 1])[0]
        torch.testing.assert_close(together[row, : len(alone)], alone)


def test_step_by_step_and_whole_sentence_decoding_agree(model):
    whole = log_probs(model, SOURCES, TARGETS, STYLES)
    memory, state = model.encode(pad_sentences(SOURCES), STYLES)
    shortlist = Shortlist.whole(model.vocabulary_size, model.device)
    for step, previous in enumerate(shift_right(pad_sentences(TARGETS)).split(1, dim=1)):
        decoded = model.decode(previous, STYLES, memory, state, shortlist)
        state = decoded.state
        torch.testing.assert_close(decoded.log_probs[:, 0], whole[:, step])


def test_outputs_are_distributions_that_depend_on_the_style(model):
    first, second = (log_probs(model, SOURCES, TARGETS, s) for s in (STYLES, STYLES.roll(1)))
    torch.testing.assert_close(first.exp().sum(-1), torch.ones(first.shape[:2]))
    assert not torch.allclose(first, second)


def test_the_classifier_ignores_padding(corpus):
    classifier = tiny_classifier(corpus)
    alone = torch.cat([classifier.log_probs([source]) for source in SOURCES])
    torch.testing.assert_close(classifier.log_probs(SOURCES), alone)


def test_word_tables_give_the_convolutions_verdicts(corpus):
    classifier, sentences = tiny_classifier(corpus), [*SOURCES, *TARGETS, []]
    expected = classifier(pad_sentences(sentences)).log_softmax(1)
    torch.testing.assert_close(classifier.log_probs(sentences), expected)


@given(
    st.lists(st.tuples(st.lists(st.integers(3, 7), max_size=4), st.integers(0, 2)), min_size=1),
    st.sampled_from([0, 6]),
)
def test_sharing_prefixes_gives_each_sentence_its_own_score(corpus, cases, common):
    model, whole = tiny_language_model(corpus), Shortlist.whole(corpus.vocabulary.size, "cpu")
    expected = []
    for tokens, style in cases:
        [row] = padded = pad_sentences([tokens])
        total = 0
        for [log_probs] in model(padded, torch.tensor([style]), whole):
            for probs, token in zip(log_probs.exp(), row.tolist(), strict=True):
                rivals = sorted({*range(common or len(probs)), token})
                total += math.log(probs[token] / probs[rivals].sum()) / 2
        expected.append(total)
    sentences, styles = zip(*cases, strict=True)
    assert model.log_probs(sentences, styles, common).tolist() == pytest.approx(expected, abs=1e-4)


def test_sentences_of_one_style_share_their_beginnings():
    prefixes = Prefixes.of([[4, 5, 6], [4, 5, 7], [4], [4, 5]], [0, 0, 0, 1], "cpu")
    assert prefixes.counts == [2, 2, 2, 2]
    assert prefixes.tokens.tolist() == [0, 0, 4, 4, 5, 5, 6, 7]


def test_the_sampled_softmax_has_an_unbiased_denominator():
    weights, required = torch.arange(100.0), torch.tensor([70, 95])
    lists = [Shortlist.sampled(100, 20, required) for _ in range(2000)]
    estimates = torch.stack([(weights[ids] * bias.exp()).sum() for ids, bias in lists])
    assert estimates.mean() == pytest.approx(4950, rel=0.01)
    assert all(len(ids) == 22 and {*range(10), 70, 95} <= set(ids.tolist()) for ids, _ in lists)


def test_a_search_shortlist_gives_each_sentence_only_its_own_rare_words():
    ids, bias = Shortlist.for_sources(torch.arange(5), pad_sentences([[9, 4], [12]]))
    assert ids.tolist() == [0, 1, 2, 3, 4, 9, 12]
    assert bias[:, 0].tolist() == [[0] * 5 + [0, -math.inf], [0] * 5 + [-math.inf, 0]]


@pytest.mark.parametrize(
    ("words", "styles"),
    [("bacdefghijklmnop", ["x", "y", "z"]), ("abcdefghijklmnop", ["w", "y", "z"])],
)
def test_weights_from_another_dictionary_or_styles_are_refused(corpus, tmp_path, words, styles):
    weights = tiny_classifier(corpus).state_dict()
    with pytest.raises(InputError, match="another dictionary or other styles"):
        tiny_classifier(tiny_corpus(tmp_path, words, styles)).load_state_dict(weights)


def test_a_newer_checkpoint_is_refused(corpus):
    classifier = tiny_classifier(corpus)
    with pytest.raises(InputError, match="newer fairseq-styletx"):
        classifier.load_state_dict(classifier.state_dict() | {"format_version": torch.tensor(99)})


def test_loading_never_runs_code(tmp_path):
    class Payload:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"model": Payload()}, tmp_path / "model.pt")
    with pytest.raises(InputError, match="damaged or not a checkpoint"):
        read_checkpoint(tmp_path / "model.pt")
    assert not (tmp_path / "ran").exists()
