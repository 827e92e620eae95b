import itertools

import numpy as np
import pytest
import torch

from fairseq_styletx.data.datasets import pad_sentences, shift_right
from fairseq_styletx.data.unknowns import restore_unknowns
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.generation.search import Search, beam_search
from tests.support.helpers import tiny_corpus
from tests.support.tiny_models import REWRITERS, tiny_sedae

SOURCES = [[4, 5, 6], [7, 8, 19, 10, 11, 20, 12], [13], [21, 18, 20, 5]]


@pytest.mark.parametrize("name", REWRITERS)
def test_a_wide_beam_finds_every_sentence_in_order(tmp_path, name):
    model = REWRITERS[name](tiny_corpus(tmp_path, "ab", "xy"))
    source, style = pad_sentences([[4]]), torch.tensor([1])
    # A source of one word allows five.
    everything = [list(words) for n in range(1, 6) for words in itertools.product([4, 5], repeat=n)]

    def log_prob(tokens):
        target = pad_sentences([tokens])
        return (
            model(source, shift_right(target), style)
            .log_probs[0, range(len(target[0])), target[0]]
            .sum()
            .item()
        )

    with torch.no_grad():
        [found] = beam_search(model, source, style, Search(beam=100))
        assert [h.tokens for h in found] == sorted(everything, key=log_prob, reverse=True)
        assert [h.log_prob for h in found] == pytest.approx(
            [log_prob(h.tokens) for h in found], abs=1e-4
        )


@pytest.mark.parametrize("name", REWRITERS)
@pytest.mark.parametrize(("beam", "shortlist"), [(1, 0), (3, 8)])
def test_a_sentence_is_rewritten_alike_in_any_batch(corpus, name, beam, shortlist):
    generator = Generator(REWRITERS[name](corpus), beam, shortlist)
    together = generator.rewrite(SOURCES, [0, 1, 2, 1])
    for source, style, rewrites in zip(SOURCES, [0, 1, 2, 1], together, strict=True):
        [alone] = generator.rewrite([source], [style])
        assert [r.tokens for r in rewrites] == [r.tokens for r in alone]


def test_a_model_that_loves_unknowns_gets_only_the_sources(corpus):
    model = tiny_sedae(corpus)
    model.output_bias.data[UNK] = 50
    rewrites = Generator(model).rewrite(SOURCES, [0] * 4)
    unknown = [[t for t in best.tokens if t == UNK or t >= 20] for best, *_ in rewrites]
    assert [sorted(tokens) for tokens in unknown] == [[], [20], [], [20, 21]]


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ([UNK, 5, 9, UNK, 7], [20, 5, 9, 21, 7]),
        ([6, UNK, 7], [6, 21, 7]),
        ([5, 6, UNK, 7, UNK], [5, 6, 21, 7, 20]),
    ],
)
def test_unknown_words_go_back_where_they_belong(output, expected):
    assert restore_unknowns(output, [20, 5, 6, 21, 7], vocabulary_size=20) == expected


@pytest.mark.parametrize("name", REWRITERS)
def test_forcing_an_output_scores_it_as_search_did(corpus, name):
    generator = Generator(REWRITERS[name](corpus), 1, 8)
    found = [best for best, *_ in generator.rewrite(SOURCES, [0, 1, 2, 1])]
    forced = generator.force(SOURCES, [best.tokens for best in found], [0, 1, 2, 1])
    for best, (hypothesis, _) in zip(found, forced, strict=True):
        assert hypothesis.log_probs == pytest.approx(best.log_probs, abs=1e-5)


def test_rewriting_leaves_a_training_model_training(corpus):
    model = tiny_sedae(corpus).train()
    Generator(model).rewrite([[4]], [0])
    assert model.training


def test_a_penalty_steers_search_away_from_a_word_and_leaves_scores_alone(corpus):
    model = tiny_sedae(corpus)
    model.output_bias.data[[4, 5]] = torch.tensor([9.0, 6.0])
    generator, source = Generator(model), [4, 5]
    assert set(generator.rewrite([source], [0])[0][0].tokens) == {4}
    [[steered]] = generator.rewrite([source], [0], [np.array([8.0, 0.0])])
    assert set(steered.tokens) == {5}
    assert steered.log_prob == pytest.approx(
        generator.force([source], [steered.tokens], [0])[0][0].log_prob
    )


@pytest.mark.parametrize("name", REWRITERS)
@pytest.mark.parametrize(("beam", "merge_after"), [(1, 0), (4, 0), (4, 1)])
def test_running_every_slot_as_on_a_gpu_finds_the_same(corpus, name, beam, merge_after):
    model, styles = REWRITERS[name](corpus), torch.tensor([0, 1, 2])
    model.output_bias.data[2] = 1
    source = pad_sentences([[4, 5, 6], [7, UNK, 19, 10, 11, 12], [13]])
    with torch.no_grad():
        pruned, whole = (
            [
                [h.tokens for h in found]
                for found in beam_search(
                    model, source, styles, Search(beam, 8, merge_after), prunes=p
                )
            ]
            for p in (True, False)
        )
    assert pruned == whole


def test_hypotheses_that_end_alike_go_on_alike(corpus):
    model = tiny_sedae(corpus)
    model.output_bias.data[[2, 4]] = torch.tensor([-9.0, 3.0])

    def last_scores(merge_after):
        [found] = Generator(model, 6, 0, merge_after).rewrite([[4, 5, 6]], [0])
        return [h.log_probs[-1] for h in found if h.tokens[-2:] == [4, 4]]

    assert len(set(last_scores(0))) > 1
    assert len(last_scores(2)) > len(set(last_scores(2))) == 1


def test_the_editors_shortlist_is_what_training_asked_it_to_write(corpus):
    model = REWRITERS["editor"](corpus).train()
    target = pad_sentences([[9, 17, 12], [17, 9]])
    model(pad_sentences([[9, 5], [9]]), shift_right(target), torch.tensor([0, 1]))
    assert model.likely_tokens(7).tolist() == [0, 1, 2, 3, 17, 12, 4]
