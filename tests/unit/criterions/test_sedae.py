import math
from types import SimpleNamespace

import pytest
import torch

from fairseq_styletx.criterions.classification import StyleClassificationCriterion
from fairseq_styletx.criterions.sedae import SedaeCriterion, SedaeCriterionConfig
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.encoder_decoder import Decoded
from fairseq_styletx.models.optim.budget_decay import rate_factor
from fairseq_styletx.models.text_cnn import TextCnn, TextCnnConfig
from tests.support.tiny_models import tiny_classifier, tiny_sedae

A, B = (4,), (5,)
BATCH = PairDataset([Pair([B], [A, B], 0), Pair([A], [B], 1)]).collater([0, 1])


class FixedModel(torch.nn.Module):
    """Gives the end of the sentence 1/4, `a` 1/2 and `b` 1/4, at every step."""

    vocabulary_size = 20

    def forward(self, prev_output_tokens, **unused):
        probs = torch.zeros(*prev_output_tokens.shape, 20)
        probs[..., [2, 4, 5]] = torch.tensor([0.25, 0.5, 0.25])
        return Decoded(probs.log(), ())


@pytest.fixture
def counting_classifier(corpus):
    """Its logits are (the largest embedding in the sentence, 0, 0); `a` embeds as 4, `b` as 2."""
    model = TextCnn(TextCnnConfig(embed_dim=1, filters=1, max_filter_width=1), corpus)
    model.requires_grad_(False).eval()
    model.embed_tokens.weight[4:6, 0] = torch.tensor([4.0, 2.0])
    model.convolutions[0].weight.fill_(1)
    model.output.weight[:, 0] = torch.tensor([1.0, 0, 0])
    return model


def criterion(classifier, mle_weight):
    return SedaeCriterion(
        SedaeCriterionConfig(mle_weight=mle_weight), SimpleNamespace(classifier=classifier)
    )


def test_the_loss_by_hand(counting_classifier):
    loss, size, log = criterion(counting_classifier, 0.3)(FixedModel(), BATCH)
    # Five tokens, of which one is `a`.
    mle = (math.log(2) + 4 * math.log(4)) / 5
    # Every soft word embeds as 4/2 + 2/4, and the two sentences have styles 0 and 1.
    style = math.log(math.exp(2.5) + 2) - 2.5 / 2
    assert log["mle_loss"] / size == pytest.approx(mle)
    assert log["style_loss"] / size == pytest.approx(style)
    assert loss / size == pytest.approx(0.3 * mle + 0.7 * style)


def test_without_the_style_loss_no_classifier_is_needed():
    loss, size, _ = criterion(None, 1.0)(FixedModel(), BATCH)
    assert loss / size == pytest.approx(9 * math.log(2) / 5)


def test_the_style_loss_alone_trains_the_model_and_not_the_classifier(corpus):
    model, classifier = tiny_sedae(corpus), tiny_classifier(corpus)
    criterion(classifier, 0.0)(model, BATCH)[0].backward()
    assert all(parameter.grad.any() for parameter in model.parameters())
    assert all(parameter.grad is None for parameter in classifier.parameters())


def test_a_loss_that_is_not_finite_is_named(counting_classifier):
    counting_classifier.output.weight[0] = math.nan
    with pytest.raises(InputError, match="the style loss is not finite"):
        criterion(counting_classifier, 0.3)(FixedModel(), BATCH)


def test_the_classification_loss_by_hand(counting_classifier):
    counting_classifier.training = True  # Leaves its dropout off.
    task = SimpleNamespace(style_weights=torch.tensor([3.0, 0.5, 1.0]))
    loss, _, log = StyleClassificationCriterion(None, task)(counting_classifier, BATCH)
    assert loss == pytest.approx(
        3 * (math.log(math.exp(2) + 2) - 2) + 0.5 * math.log(math.exp(4) + 2)
    )
    assert log["correct"] == 1


@pytest.mark.parametrize(("progress", "factor"), [(0.01, 0.5), (0.3, 1), (0.75, 0.5), (1.2, 0.02)])
def test_the_rate_warms_up_holds_and_decays(progress, factor):
    assert rate_factor(progress) == pytest.approx(factor)
