"""The ready model's build on a tiny Granite: an adapter that stands in for styles' examples."""

import math
import re
import shutil
import sys
from dataclasses import replace

import numpy as np
import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.pretrained import attempts
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork
from fairseq_styletx.rewriters.pretrained.search import Continuation
from fairseq_styletx.rewriters.pretrained.torch.loading import load_on_torch, read_adapter
from fairseq_styletx.storage.adapter import ADAPTER_FILES, AdapterSettings
from fairseq_styletx.storage.check import CheckSettings
from fairseq_styletx.storage.finding import SHIPPED
from fairseq_styletx.storage.style import ready_styles
from tests.support.helpers import refusal, run
from tests.support.paths import ROOT
from tests.support.tiny_backbone import CHAT, PAIRS, pairs_command, write_granite

COLD, HOT = PAIRS[0][:2]


@pytest.fixture(scope="module")
def built(backbone, tmp_path_factory):
    """`prompted/` has no adapter, and `model/` is its copy with one."""
    folder = tmp_path_factory.mktemp("learnt")
    granite, prompted = write_granite(backbone, folder / "granite"), folder / "prompted"
    shutil.copytree(SHIPPED["ready"], prompted, ignore=lambda *_: ADAPTER_FILES)
    shipped = AdapterSettings.load(SHIPPED["ready"])
    AdapterSettings(str(granite), "", 0, shipped.styles, [], {}, "", chat=CHAT).save(prompted)
    run(
        f"{sys.executable} {ROOT}/scripts/build_ready.py --model {prompted} --out {folder} "
        "--eight-bit --cpu --frozen-layers 1 --max-update 10 --lr 0.03"
    )
    return folder


def scores(network):
    rows = [network.prompts.encode(*pair) for pair in PAIRS]
    return np.concatenate([scored.log_probs for scored in network.read(rows)])


def test_the_frozen_layers_get_no_adapter(built):
    assert {key.split(".")[4] for key in read_adapter(built / "model")} == {"1"}


def test_the_engine_applies_the_adapter_as_torch_does(built):
    ours, theirs = scores(EngineNetwork(built / "model")), scores(load_on_torch(built / "model"))
    plain = scores(EngineNetwork(built / "prompted"))
    assert np.abs(ours - theirs).max() < 0.2 * np.abs(ours - plain).max()


@pytest.mark.parametrize("load", [EngineNetwork, load_on_torch])
def test_examples_are_read_without_the_adapter_which_stays_on_for_other_threads(built, load):
    adapted, plain = load(built / "model"), load(built / "prompted")
    before, prefix = scores(adapted), adapted.prompts.prefix("Be kind.", [["x", "y", "z"]])
    found, expected = (scores(network.for_one_thread(prefix)) for network in (adapted, plain))
    assert found == pytest.approx(expected, abs=1e-4)
    assert scores(adapted.for_one_thread()) == pytest.approx(before, abs=1e-4)


def test_only_a_style_as_it_was_learnt_is_asked_without_examples(built, monkeypatch):
    asked = []

    def search(model, tasks, *unused, **options):
        asked.append((model._tree.prefix.size > 0, model.prompts.text(tasks[0].prompt)))
        return [[]]

    monkeypatch.setattr(attempts, "beam_search", search)
    model, polite = StyleTransfer.load(built / "model"), ready_styles()["polite"]
    edited = replace(polite, pairs=polite.pairs[:5])
    for style in (
        "polite",
        replace(polite, sparing=[]),
        edited,
        replace(polite, closeness=2),
        "simple",
    ):
        model.transfer(COLD, style, rerank=False)
    assert asked == [(False, f"uMake polite:\n{COLD}<end>a")] * 2 + [(True, f"{COLD}<end>a")] * 3


def test_a_sparing_phrase_is_avoided_once_said_unless_it_was_typed():
    style = replace(ready_styles()["polite"], sparing=["I'm afraid", "please", "kind", "sorry"])
    request = Request("Please go.", "polite", described=style)
    request.context = [("No.", "i'm afraid not."), ("Stop.", "Kindly stop, please.")]
    assert attempts._overused(request) == ["I'm afraid"]


@pytest.fixture
def beams(monkeypatch):
    """Each search gives the next of these lists of a text and its probability."""
    given = []

    def search(model, tasks, *unused, **options):
        beam = given.pop(0) if given else []
        return [[Continuation(0, model.prompts.tokens(t), [math.log(p)]) for t, p in beam]]

    monkeypatch.setattr(attempts, "beam_search", search)
    return given


@pytest.mark.parametrize(
    ("beam", "text", "status"),
    [
        ([(HOT, 0.1), (COLD, 0.4)], COLD, "already_in_style"),
        ([(COLD, 0.3), (HOT, 0.1)], HOT, "rewritten"),
        ([(COLD, 0.3)], COLD, "not_moved"),
    ],
)
def test_only_a_sure_copy_has_the_style_already(built, beams, beam, text, status):
    beams.append(beam)
    result = StyleTransfer.load(built / "model").transfer(COLD, "positive")
    assert (result, result.status) == (text, status)


@pytest.mark.parametrize(("shown", "status"), [("k", "already_in_style"), ("Okay.", "rewritten")])
@pytest.mark.parametrize("options", [{}, {"rerank": False}, {"variants": 2}])
def test_the_examples_decide_whether_a_few_words_have_the_style(
    built, beams, shown, status, options
):
    beams += [[("k", 0.9)], [(shown, 0.5)]]
    assert StyleTransfer.load(built / "model").transfer("k", "formal", **options).status == status


def test_where_the_adapter_fails_the_backbone_is_shown_the_examples(built, beams):
    beams += [[("Pay 6 now.", 0.9), ("Pay 7 now.", 0.1)], [("Please pay 5.", 0.5)]]
    result = StyleTransfer.load(built / "model").transfer("Pay 5.", "polite")
    assert result == "Please pay 5." and not result.sentences[0].rewrites[0].features.get("doubt")


def test_the_adapters_doubts_count_in_the_check(built, beams, check_run, tmp_path, monkeypatch):
    check = shutil.copytree(check_run / "lenient", tmp_path / "check")
    usable, harmful = {"worst doubt": -1, "intercept": 2}, {"worst doubt": 1, "intercept": -3}
    fitted = {"usable_with_doubts": usable, "harmful_with_doubts": harmful}
    replace(CheckSettings.load(check), **fitted).save(check)
    monkeypatch.setenv("STYLETX_CHECK", str(check))
    model = StyleTransfer.load(built / "model")
    # Their chances of harm are 1/2 and 1/(1 + e²). Both are mended, as the source is tokenised.
    beams.append([("It's hot.", math.exp(-3)), ("It's warm.", math.exp(-1))])
    result = model.transfer("it 's cold .", "positive")
    assert (result, result.confidence) == ("it 's warm .", round(1 / (1 + math.exp(-1)), 3))
    assert model.check("It's cold.", "It's hot.", "positive").passed


def test_a_learnt_style_needs_more_confidence(built, beams, check_run, tmp_path, monkeypatch):
    check = shutil.copytree(check_run / "lenient", tmp_path / "check")
    replace(CheckSettings.load(check), usable={"intercept": math.log(3 / 7)}).save(check)
    monkeypatch.setenv("STYLETX_CHECK", str(check))
    model, found = StyleTransfer.load(built / "model"), []
    for style in ("positive", "simple"):
        beams.append([(HOT, 0.5)])
        found.append(model.transfer(COLD, style))
    assert [(r.status, r.confidence) for r in found] == [("unsure", 0.3), ("rewritten", 0.3)]


def test_the_model_cards_code_asks_as_in_a_chat(built, tmp_path):
    run(f"styletx export {built}/checkpoint_last.pt --out {tmp_path}")
    [code] = re.findall(r"(?s)```python\n(.*?)```", (tmp_path / "README.md").read_text())
    exec(code.replace("FOLDER_OR_HUB_NAME", str(tmp_path)), names := {})
    asked, generate = [], names["model"].generate
    names["model"].generate = lambda **given: asked.append(given) or generate(**given)
    names["rewrite"]("a <end>", "polite")
    prompt = EngineNetwork(tmp_path).prompts.prompt("a <end>", "polite")
    assert asked[0]["input_ids"].tolist() == [prompt]


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--frozen-layers 2", "has 2 layers; give fewer --frozen-layers"),
        ("--chat-format granite", "--chat-format needs a JSON object"),
        ("--chat-format '{\"user\": 1}'", "--chat-format needs a JSON object"),
    ],
)
def test_a_model_flag_that_cannot_work_is_refused(built, backbone, tmp_path, flag, message):
    assert message in refusal(pairs_command(built, backbone, tmp_path, f"--max-update 1 {flag}"))
