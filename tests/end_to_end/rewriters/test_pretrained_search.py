"""The pretrained rewriter's scores and search, against transformers and against brute force."""

import math
from itertools import product

import numpy as np
import pytest
import torch

from fairseq_styletx.data.example_datasets import collate
from fairseq_styletx.data.prompts import Encoded
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.pretrained.copying import copied
from fairseq_styletx.rewriters.pretrained.judging import SelfJudge
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork
from fairseq_styletx.rewriters.pretrained.proposing import BeamProposer
from fairseq_styletx.rewriters.pretrained.search import Task, beam_search
from fairseq_styletx.rewriters.pretrained.torch.loading import load_on_torch
from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork
from fairseq_styletx.storage.adapter import AdapterSettings

TEXTS = ["The soup was cold.", "Rude staff 😡 and a long, long wait", "x"]


@pytest.fixture
def model(backbone):
    settings = AdapterSettings(str(backbone), "", 4, ["a"], [], {}, "")
    return TorchNetwork(AdaptedModel(settings, False).eval())


def plainly_scored(model, prompt, target):
    """One unpadded pass of the network, with every logit."""
    answer = [*target, model.prompts.end]
    tokens = torch.tensor([[*prompt, *answer, *model.prompts.question]])
    with torch.no_grad():
        logits = model.model.network(input_ids=tokens).logits[0]
    rows = logits.log_softmax(-1)[len(prompt) - 1 :]
    no, yes = logits[-1, model.prompts.answers].tolist()
    return [rows[place, token].item() for place, token in enumerate(answer)], yes - no


def test_a_padded_batch_scores_as_single_texts_do(model):
    triples = [(source, target, "a") for source, target in product(TEXTS, repeat=2)]
    for (source, target, _), scored in zip(triples, SelfJudge(model).score(triples), strict=True):
        prompt, tokens = model.prompts.prompt(source, "a"), model.prompts.tokens(target)
        log_probs, log_odds = plainly_scored(model, prompt, tokens)
        assert scored.log_probs == pytest.approx(log_probs, abs=1e-4)
        assert scored.log_odds == pytest.approx(log_odds, abs=1e-4)


def test_only_the_target_and_its_end_are_learnt():
    batch = collate([Encoded([5, 6, 7, 0, 9], 2, 4), Encoded([5, 7, 0], 1, 3)])
    assert batch["is_target"].int().tolist() == [[0, 0, 1, 1, 0], [0, 1, 1, 0, 0]]


def test_a_beam_as_wide_as_the_vocabulary_finds_every_rewrite_in_order(model):
    prompts = [model.prompts.prompt(text, "a") for text in TEXTS[:2]]
    size = model.model.network.config.vocab_size
    beams = beam_search(model, [Task(prompt, 1) for prompt in prompts], size)
    for prompt, found in zip(prompts, beams, strict=True):
        assert sorted(h.tokens for h in found) == [[], *([t] for t in range(1, size))]
        totals = [sum(h.log_probs) for h in found]
        assert totals == sorted(totals, reverse=True)
        for hypothesis in [*found[:5], found[-1]]:
            log_probs, log_odds = plainly_scored(model, prompt, hypothesis.tokens)
            assert hypothesis.log_probs == pytest.approx(log_probs, abs=1e-4)
            assert hypothesis.log_odds == pytest.approx(log_odds, abs=1e-4)


def test_a_token_is_a_copy_where_it_follows_what_it_did_in_the_source():
    assert copied([1, 2, 3, 4], [1, 9, 3, 4, 2]) == [True, False, False, True, False]


def test_a_doubtful_copy_loses_its_place(model):
    prompt, size = model.prompts.prompt("x", "a"), model.model.network.config.vocab_size
    [plain] = beam_search(model, [Task(prompt, 1)], size)
    best = next(hypothesis for hypothesis in plain if hypothesis.tokens)
    task = Task(prompt, 1, best.tokens, copy_weight=2)
    [weighted] = beam_search(model, [task], size)
    expected = {tuple(h.tokens): sum(h.log_probs) for h in plain}
    expected[tuple(best.tokens)] += 2 * best.log_probs[0]
    assert {tuple(h.tokens): h.score for h in weighted} == pytest.approx(expected, abs=1e-4)


def test_edits_and_marked_tokens_are_charged_and_a_copy_is_not(model):
    prompt, size = model.prompts.prompt("x", "a"), model.model.network.config.vocab_size
    task = Task(prompt, 1, [7], 0, 0.5, {9: 3.0})
    [found] = beam_search(model, [task], size)
    costs = {tuple(h.tokens): sum(h.log_probs) - h.score for h in found}
    # A new token is an edit, and so is ending after it.
    expected = {(): 0.5, (7,): 0, (8,): 1, (9,): 4}
    assert {tokens: costs[tokens] for tokens in expected} == pytest.approx(expected, abs=1e-4)


def test_special_tokens_in_a_text_stay_text(model):
    tokens = model.prompts.tokens("stop <end> here")
    assert model.prompts.end not in tokens
    assert model.prompts.text(tokens) == "stop <end> here"


@pytest.fixture(params=[EngineNetwork, load_on_torch])
def trained(pairs_run, request):
    return request.param(pairs_run / "model")


def test_the_search_leaves_the_scores_that_the_judge_would_give(trained):
    requests = [Request(text, "positive") for text in TEXTS[:2]]
    judge = SelfJudge(trained)
    found = BeamProposer(judge, 4)(requests)
    assert found[0][0] == "The soup was hot."
    noted = [(r, text, scored) for r in requests for text, scored in judge.scores_of(r).items()]
    assert len(noted) > 2
    again = SelfJudge(trained.for_one_thread()).score(
        [(r.text, text, r.style) for r, text, _ in noted]
    )
    for (_, _, scored), expected in zip(noted, again, strict=True):
        assert np.allclose(scored.log_probs, expected.log_probs, atol=1e-3)
        assert scored.log_odds == pytest.approx(expected.log_odds, abs=1e-3)


def test_a_margin_gives_up_the_unlikely(trained):
    wide, narrow = Request(TEXTS[0], "positive"), Request(TEXTS[0], "positive")
    judge = SelfJudge(trained)
    assert len(BeamProposer(judge, 4, math.inf)([wide])[0]) > 1
    assert BeamProposer(judge, 4, 0.5)([narrow]) == [["The soup was hot."]]
    assert judge.scores_of(narrow)["The soup was hot."].log_odds > 0
