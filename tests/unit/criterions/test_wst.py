"""WST's model and losses."""

import math
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fairseq.distributed import ModuleProxyWrapper

from fairseq_styletx import InputError
from fairseq_styletx.criterions.base import SampledConfig
from fairseq_styletx.criterions.language_modeling import StyleLanguageModelingCriterion
from fairseq_styletx.criterions.reconstruction import (
    ReconstructionConfig,
    RelevanceReconstructionCriterion,
)
from fairseq_styletx.criterions.terms import relevance_loss
from fairseq_styletx.criterions.wst import (
    WstCriterion,
    WstCriterionConfig,
    anchor_loss,
    fluency_loss,
)
from fairseq_styletx.data.datasets import Pair, PairDataset, pad_sentences
from fairseq_styletx.models.optim.two_rate_adam import TwoRateAdam, TwoRateAdamConfig
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.generation.soft import SoftSentence, generate_soft
from fairseq_styletx.rewriters.small.scoring.relevance import squash
from tests.support.tiny_models import tiny_classifier, tiny_language_model, tiny_wst

WHOLE = Shortlist.whole(20, torch.device("cpu"))
FIRST, SECOND = [(4,), (5,), (6,)], [(7,), (8,)]
BATCH = PairDataset(
    [
        Pair(FIRST, FIRST, 0, np.array([0.0, 2.0, 0.1])),
        Pair(SECOND, SECOND, 1, np.array([-1.0, 0.0])),
    ]
).collater([0, 1])


@pytest.fixture
def task(corpus):
    return SimpleNamespace(
        corpus=corpus,
        classifier=tiny_classifier(corpus),
        language_model=tiny_language_model(corpus),
        relevance=SimpleNamespace(squash=partial(squash, scale=1.0, threshold=0.3)),
    )


def trained_parts(model):
    """Which of the paper's three groups of parameters have a gradient."""
    groups = {"relevance_head": "λ", "style_component": "Δh"}
    return {
        groups.get(name.split(".")[0], "s2s")
        for name, parameter in model.named_parameters()
        if parameter.grad is not None and parameter.grad.any()
    }


def terms_of(criterion, model):
    criterion.combine = lambda terms, sample: terms
    return criterion(model, BATCH)


def test_a_step_follows_the_papers_equations(corpus):
    model, styles = tiny_wst(corpus), torch.tensor([2])
    memory, (before,) = model.encode(pad_sentences([[4, 5]]), styles)
    states, word = memory.values[0], torch.randn(1, 8)
    assert torch.equal(before[0], states[-1])
    energies = model.attention_energy(
        (model.attention_keys(states) + model.attention_query(before)).tanh()
    )
    context = (energies.softmax(0) * states).sum(0, keepdim=True)
    plain = model.decoder(torch.cat([word * 8**0.5, context], 1), before)
    revision = model.style_component(torch.cat([word * 8**0.5, before], 1), styles)
    step = model.step(word, styles, memory, before)
    torch.testing.assert_close(step.hidden, plain + model.relevance_head(before) * revision)
    model.gated = False
    torch.testing.assert_close(model.step(word, styles, memory, before).hidden, plain + revision)


def test_zero_relevance_gives_back_the_stage_1_decoder(corpus):
    stage1, stage2 = tiny_wst(corpus, style_component=False), tiny_wst(corpus)
    stage2.load_state_dict(stage1.state_dict())
    expected = stage1(**BATCH["net_input"]).log_probs
    assert not torch.allclose(stage2(**BATCH["net_input"]).log_probs, expected)
    stage2.relevance_head.layers[2].bias.data.fill_(-math.inf)
    torch.testing.assert_close(stage2(**BATCH["net_input"]).log_probs, expected)


def test_one_hot_soft_sentences_score_as_real_ones(corpus):
    model, inputs = tiny_wst(corpus), BATCH["net_input"]
    soft = generate_soft(model, inputs["src_tokens"], inputs["styles"], WHOLE, 1.0, True, True)
    previous = torch.cat([torch.zeros(2, 1).long(), soft.words.argmax(2)[:, :-1]], 1)
    decoded = model(inputs["src_tokens"], previous, inputs["styles"])
    torch.testing.assert_close(soft.log_probs, decoded.log_probs)
    torch.testing.assert_close(soft.relevance, decoded.relevance)
    assert soft.mask.sum(1).tolist() == [3, 2]


def test_a_soft_sentence_ends_at_its_own_end(corpus):
    model, inputs = tiny_wst(corpus), BATCH["net_input"]
    model.output_bias.data[2] = 2
    soft = generate_soft(model, inputs["src_tokens"], inputs["styles"], WHOLE, 1.0, False, False)
    assert soft.mask.sum(1).tolist() == [
        [*row, 2].index(2) for row in soft.words.argmax(2).tolist()
    ]
    assert not soft.mask.all()


def test_the_relevance_loss_by_hand():
    predicted, wanted = (
        torch.tensor([[0.5, 0.1, 0.9], [1, 1, 1]]),
        torch.tensor([[0.0, 0.4, 0], [0.5, 0, 0]]),
    )
    mask = torch.tensor([[True, True, False], [True, False, False]])
    assert relevance_loss(predicted, wanted, mask) == pytest.approx((0.25 + 0.09) / 2 + 0.25)


def test_the_stage_1_loss_by_hand(corpus, task):
    model = tiny_wst(corpus, style_component=False).requires_grad_(False)
    for parameter in model.parameters():
        parameter.zero_()
    loss, _, log = RelevanceReconstructionCriterion(ReconstructionConfig(), task)(model, BATCH)
    # Each of 7 tokens gets 1/20, and each word a relevance of 1/2.
    restoration = (0.25 + (math.tanh(2) - 0.5) ** 2 + 0.25) / 3 + (
        (math.tanh(1) - 0.5) ** 2 + 0.25
    ) / 2
    assert log["restoration_loss"] == pytest.approx(restoration)
    assert loss == pytest.approx(7 * math.log(20) + restoration)


def soft_sentence(probs, relevance):
    """One sentence of two words, drawn from `probs` over the tokens 4 and 5, and its end."""
    words = torch.zeros(1, 3, 20)
    words[0, :, 4:6] = torch.tensor([*probs, [0.5, 0.5]])
    log_probs = words.clamp(min=1e-30).log()
    return SoftSentence(
        log_probs, words, torch.tensor([[*relevance, 0]]), torch.tensor([[True, True, False]])
    )


@pytest.mark.parametrize(
    ("plain", "expected"), [(False, (1 - 0.6) ** 2 + (1 - 0.8) ** 2), (True, 0.5**2 + 1)]
)
def test_the_content_loss_by_hand(corpus, task, plain, expected):
    model = tiny_wst(corpus).requires_grad_(False)
    model.embed_tokens.weight[4:6] = torch.eye(8)[:2] * torch.tensor([[1.0], [2.0]])
    soft = soft_sentence([[0.5, 0.5], [1, 0]], relevance=[0.2, 0.8])
    # The source is (1, 0) + (0, 2)/2, and the output 0.8 (0.5, 1) + 0.2 (1, 0).
    criterion = WstCriterion(WstCriterionConfig(plain_content=plain), task)
    loss = criterion.content_loss(
        model, pad_sentences([[4, 5]]), torch.tensor([[0, 0.5, 0]]), soft, WHOLE
    )
    assert loss == pytest.approx(expected)


def test_the_fluency_loss_by_hand(task):
    for output in task.language_model.outputs:
        output.weight.zero_(), output.bias.zero_()
    task.language_model.output_bias[4] = math.log(21)
    # Both directions give token 4 a chance of 21/40 and token 5 one of 1/40.
    soft = soft_sentence([[0.5, 0.5], [1, 0]], [0, 0])
    loss = fluency_loss(task.language_model, soft, torch.tensor([0]), WHOLE)
    assert loss == pytest.approx(1.5 * math.log(40 / 21) + 0.5 * math.log(40))
    ended = fluency_loss(task.language_model, soft, torch.tensor([0]), WHOLE, with_end=True)
    assert ended == pytest.approx(2 * math.log(40 / 21) + math.log(40))


def test_the_anchor_loss_by_hand():
    soft = soft_sentence([[0.25, 0.75], [0.9, 0.1]], [0, 0])
    loss = anchor_loss(soft, torch.tensor([[4, 5, 1]]), torch.tensor([[0, 0.7, 0]]), WHOLE)
    assert loss == pytest.approx(math.log(4))


def test_the_style_and_consistency_losses_by_hand(corpus, task, monkeypatch):
    classifier = task.classifier
    for parameter in classifier.parameters():
        parameter.zero_()
    classifier.embed_tokens.weight[4, 0] = classifier.convolutions[0].weight[0, 0] = 1
    classifier.output.weight[0, 0] = 2
    soft = soft_sentence([[0.5, 0.5], [1, 0]], [0.2, 0.8])
    monkeypatch.setattr("fairseq_styletx.criterions.wst.generate_soft", lambda *arguments: soft)
    batch = PairDataset([Pair(SECOND, SECOND, 0, np.zeros(2))]).collater([0])
    with torch.no_grad():
        loss, _, log = WstCriterion(WstCriterionConfig(), task)(tiny_wst(corpus), batch)
    # The logits are (2, 0, 0), all owed to the second word; either other style has a margin of -1.
    assert log["style_loss"] == pytest.approx(math.log(math.exp(2) + 2))
    assert log["consistency_loss"] == pytest.approx(
        (0.2**2 + (0.8 - math.tanh(1)) ** 2) / 2, abs=1e-5
    )
    weights = {"style": 1, "consistency": 1, "content": 2, "fluency": 0.5}
    assert loss == pytest.approx(
        sum(weight * log[f"{name}_loss"] for name, weight in weights.items())
    )


@pytest.mark.parametrize(
    ("term", "parts"), [("reconstruction", {"s2s"}), ("restoration", {"s2s", "λ"})]
)
def test_stage_1_gradients(corpus, task, term, parts):
    model = tiny_wst(corpus, style_component=False)
    terms_of(RelevanceReconstructionCriterion(ReconstructionConfig(), task), model)[term][
        1
    ].backward()
    assert trained_parts(model) == parts


def test_sparing_the_component_leaves_the_consistency_loss_and_its_other_gradients(corpus, task):
    def consistency(spares):
        torch.manual_seed(0)
        model, cfg = tiny_wst(corpus), WstCriterionConfig(consistency_spares_component=spares)
        _, loss = terms_of(WstCriterion(cfg, task), model)["consistency"]
        loss.backward()
        base = {n: p.grad for n, p in model.named_parameters() if "style_component" not in n}
        return max(p.grad.abs().max() for p in model.style_component.parameters()), (loss, base)

    (left, spared), (whole, plain) = consistency(True), consistency(False)
    assert left < 1e-5 * whole
    torch.testing.assert_close(spared, plain)


@pytest.mark.parametrize("term", ["style", "consistency", "content", "fluency"])
@pytest.mark.parametrize(("freeze_base", "parts"), [(False, {"s2s", "λ", "Δh"}), (True, {"Δh"})])
def test_stage_2_gradients(corpus, task, term, freeze_base, parts):
    model = tiny_wst(corpus, freeze_base=freeze_base)
    terms_of(WstCriterion(WstCriterionConfig(), task), model)[term][1].backward()
    assert trained_parts(model) == parts
    frozen = [*task.classifier.parameters(), *task.language_model.parameters()]
    assert all(parameter.grad is None for parameter in frozen)


def test_each_direction_of_the_language_model_sees_only_its_side(task):
    def predict(tokens):
        return task.language_model(pad_sentences([tokens, [4] * 9]), torch.tensor([0, 0]), WHOLE)

    changed = [
        ((first - second)[0, :6].abs().amax(1) > 1e-6).tolist()
        for first, second in zip(predict([4, 5, 6, 7, 8]), predict([4, 5, 9, 7, 8]), strict=True)
    ]
    assert changed == [
        [False, False, False, True, True, True],
        [True, True, False, False, False, True],
    ]


def test_the_language_models_loss_is_its_sentences_improbability(task):
    loss, _, _ = StyleLanguageModelingCriterion(SampledConfig(), task)(task.language_model, BATCH)
    alone = [
        task.language_model.log_probs([tokens], [style])
        for style, tokens in enumerate([[4, 5, 6], [7, 8]])
    ]
    assert loss == pytest.approx(-sum(alone).item())


def test_the_style_component_learns_at_its_own_rate(corpus):
    model = tiny_wst(corpus)
    optimizer = TwoRateAdam(TwoRateAdamConfig(new_lr_factor=20, lr=[1e-3]), model.parameters())
    biases = [model.output_bias, model.style_component.output.bias]
    optimizer.backward(-sum(bias.sum() for bias in biases))
    optimizer.step()
    assert [bias[0].item() for bias in biases] == pytest.approx([1e-3, 2e-2])


def test_the_criterion_sees_through_fairseqs_wrapper_for_several_processes(corpus, task):
    def loss(model):
        torch.manual_seed(0)
        return WstCriterion(WstCriterionConfig(), task)(model, BATCH)[0]

    model, inner = tiny_wst(corpus), torch.nn.Module()
    inner.module = model
    assert loss(ModuleProxyWrapper(inner)) == loss(model)
    inner.__class__ = torch.nn.parallel.DistributedDataParallel
    with pytest.raises(InputError, match="needs --ddp-backend legacy_ddp"):
        loss(ModuleProxyWrapper(inner))
