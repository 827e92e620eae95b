import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from fairseq_styletx.data.datasets import pad_sentences
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.text_cnn import TextCnn, TextCnnConfig
from fairseq_styletx.rewriters.small.scoring import relevance_store
from fairseq_styletx.rewriters.small.scoring.relevance import (
    calibrate_scale,
    propagate,
    squash,
    word_relevance,
)
from tests.support.tiny_models import tiny_classifier

SENTENCES = [[4, 5, 6], [7, 8, 9, 10, 11, 3, 12], [13]]
STYLES = torch.tensor([0, 2, 1])


def margins(classifier, embedded):
    logits = classifier.classify(embedded)
    own = logits[range(3), STYLES]
    return own - (logits.sum(1) - own) / 2


@pytest.fixture(params=["real", "soft"])
def case(request, corpus):
    classifier, tokens = tiny_classifier(corpus), pad_sentences(SENTENCES)
    if request.param == "real":
        return classifier, classifier.embed(tokens)
    probs = torch.randn(*tokens.shape, 20).softmax(-1) * (tokens > 2).unsqueeze(2)
    return classifier, classifier.embed_soft(probs, Shortlist.whole(20, tokens.device))


def test_relevance_is_conserved(case):
    torch.testing.assert_close(propagate(*case, STYLES).sum(1), margins(*case), atol=1e-3, rtol=0)


def test_relevance_is_gradient_times_input_in_a_relu_network_without_biases(case):
    classifier, embedded = case
    [gradient] = torch.autograd.grad(margins(classifier, embedded.requires_grad_()).sum(), embedded)
    expected = (gradient * embedded).sum(2)
    assert expected.abs().max() > 0.1
    torch.testing.assert_close(propagate(classifier, embedded, STYLES), expected, atol=1e-3, rtol=0)


def test_relevance_by_hand(corpus):
    classifier = TextCnn(TextCnnConfig(embed_dim=1, filters=1, max_filter_width=2), corpus).eval()
    classifier.requires_grad_(False).embed_tokens.weight[4:7, 0] = torch.tensor([1.0, 3.0, -2.0])
    classifier.convolutions[0].weight.fill_(1)
    classifier.convolutions[1].weight[0, 0] = torch.tensor([1.0, -1.0])
    classifier.output.weight.copy_(torch.tensor([[2.0, 1.0], [1.0, 3.0], [1.0, 1.0]]))
    # The filters peak at 3 and at 3 + 2, and count 2 - 1 and 1 - 2 towards style 0's margin.
    [relevance] = word_relevance(classifier, [[(4,), (5,), (6,)]], [0])
    assert relevance == pytest.approx([0, 3 - 3, -2], abs=1e-4)
    [relevance] = word_relevance(classifier, [[(4, 5, 6), (4,)]], [0])
    assert relevance == pytest.approx([-2, 0], abs=1e-4)


def test_padding_and_batch_mates_change_no_relevance(corpus):
    classifier, sentences = tiny_classifier(corpus), list(map(corpus.vocabulary.group, SENTENCES))
    together = word_relevance(classifier, sentences, STYLES.tolist())
    for sentence, style, relevance in zip(sentences, STYLES.tolist(), together, strict=True):
        assert word_relevance(classifier, [sentence], [style])[0] == pytest.approx(
            relevance, abs=1e-5
        )


def test_squashing_ignores_the_sign_and_zeroes_the_faint():
    squashed = squash(torch.tensor([-1.0, 0.15, 0.16, 1.0]), scale=2, threshold=0.3)
    assert squashed.tolist() == pytest.approx([math.tanh(2), 0, math.tanh(0.32), math.tanh(2)])


def test_calibration_gives_the_median_sentences_peak_nine_tenths():
    scale = calibrate_scale([np.array([1, 0.5]), np.array([2, -4]), np.array([]), np.array([9])])
    assert math.tanh(4 * scale) == pytest.approx(0.9)


def test_relevance_is_computed_once_for_each_classifier(corpus, tmp_path):
    sentences = list(map(corpus.vocabulary.group, SENTENCES))

    class Split(SimpleNamespace):
        def __len__(self):
            return len(sentences)

        def __getitem__(self, index):
            self.reads += 1
            return sentences[index]

    lengths = list(map(len, sentences))
    split = Split(name="train", style=STYLES.__getitem__, lengths=lengths, digest=bytes, reads=0)
    classifier, checkpoint = tiny_classifier(corpus), tmp_path / "checkpoint.pt"
    checkpoint.write_text("first")
    _, loaded = (relevance_store.stored_relevance(classifier, checkpoint, split) for _ in "12")
    assert split.reads == len(sentences)
    expected = word_relevance(classifier, sentences, STYLES)
    assert [loaded.of(*row).tolist() for row in enumerate(lengths)] == [
        r.tolist() for r in expected
    ]
    checkpoint.write_text("retrained")
    relevance_store.stored_relevance(classifier, checkpoint, split)
    assert split.reads == 2 * len(sentences)
