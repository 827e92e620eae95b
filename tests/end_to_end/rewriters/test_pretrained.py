"""A pretrained rewriter from end to end, on a tiny random backbone."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch
from safetensors.torch import load_file, save_file

from fairseq_styletx import StyleTransfer
from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.formats.corpus.examples import Example, write_examples
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.storage import finding
from fairseq_styletx.storage.card import Card
from fairseq_styletx.training.recipes.stage import USER_DIR
from tests.support.helpers import logged, printed, refusal, run
from tests.support.tiny_backbone import PAIRS, pairs_command

COLD, HOT = PAIRS[0][:2]


@pytest.fixture(scope="module", params=["engine", "torch"])
def model(pairs_run, request):
    return StyleTransfer.load(pairs_run / "model", backend=request.param)


@pytest.fixture
def folder(pairs_run, tmp_path):
    return shutil.copytree(pairs_run / "model", tmp_path / "model")


def set_settings(folder, **settings):
    path = folder / "rewriter.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | settings))


@pytest.mark.parametrize(("source", "target", "style"), PAIRS)
def test_it_rewrites_what_it_learnt_and_leaves_what_is_done(model, source, target, style):
    result = model.transfer(source, style)
    assert (result, result.status, len(result.sentences)) == (target, "rewritten", 1)
    assert model.transfer(target, style).status == "already_in_style"


def test_a_checkpoint_holds_the_adapter_and_the_backbones_name(pairs_run, backbone):
    state = read_checkpoint(pairs_run / "checkpoint_last.pt")
    assert {key for key in state["model"] if ".lora_" not in key} == {"format_version"}
    assert state["cfg"]["model"]["backbone"] == str(backbone)
    assert state["cfg"]["model"]["styles"] == "formal,negative,positive"


def test_peft_and_transformers_alone_can_use_an_export(pairs_run, backbone):
    from peft import PeftModel
    from transformers import AutoModelForCausalLM, AutoTokenizer

    prompts = Prompts(AutoTokenizer.from_pretrained(backbone).backend_tokenizer, None, "<end>")
    bare = AutoModelForCausalLM.from_pretrained(backbone)
    prompt = prompts.prompt(COLD, "positive")
    [tokens] = PeftModel.from_pretrained(bare, pairs_run / "model").generate(
        input_ids=torch.tensor([prompt]), eos_token_id=prompts.end, max_new_tokens=20
    )
    assert prompts.text(tokens[len(prompt) : -1].tolist()) == HOT


@pytest.mark.parametrize("name", ["generate", "interactive"])
def test_stock_fairseq_rewrites_with_it(pairs_run, name):
    command = (
        f"fairseq-{name} {pairs_run}/data --user-dir {USER_DIR} --task style_pairs --batch-size 4 "
        f"--path {pairs_run}/checkpoint_last.pt --target-style positive"
    )
    sources, targets, _ = zip(*(pair for pair in PAIRS if pair[2] == "positive"), strict=True)
    flag = "--gen-subset valid" if name == "generate" else "--buffer-size 4"
    output = run(f"{command} {flag}", "\n".join(sources)).stdout
    assert printed(output, "D") == list(targets)


def test_refinement_learns_only_the_winners(pairs_run, backbone, tmp_path):
    texts = [Example(source, "", "positive", own_style="negative") for source in (COLD, "...")]
    write_examples(tmp_path / "unpaired.jsonl", texts)
    flags = (
        f"--finetune-from-model {pairs_run}/checkpoint_last.pt --lr 1e-4 --max-epoch 1 "
        f"--unpaired {tmp_path}/unpaired.jsonl --round-size 1 --spoiled-share 0"
    )
    log = run(pairs_command(pairs_run / "data", backbone, tmp_path / "run", flags)).stdout
    assert logged(log, "pool") == [{"epoch": 1, "texts": 2, "pairs": 1}]


def test_training_can_start_from_an_export(pairs_run, backbone, tmp_path):
    flags = f"--from-adapter {pairs_run}/model --lr 0 --max-update 1"
    run(pairs_command(pairs_run / "data", backbone, tmp_path, flags))
    trained = read_checkpoint(tmp_path / "checkpoint_last.pt")["model"]
    exported = load_file(pairs_run / "model/adapter_model.safetensors")
    torch.testing.assert_close({key: trained[key].half() for key in exported}, exported)


def test_the_command_lists_styles_and_gives_json(pairs_run):
    option = f"--model {pairs_run}/model"
    assert run(f"styletx styles {option}").stdout == "formal\nnegative\npositive\n"
    output = run(f"styletx transfer {option} --to positive --json --nbest 2", COLD)
    record = json.loads(output.stdout)
    assert (record["text"], record["confidence"], output.stderr) == (HOT, 0.881, "")
    assert record["edits"] == [{"start": 13, "end": 17, "before": "cold", "after": "hot"}]
    first, second = (rewrite["text"] for rewrite in record["sentences"][0]["rewrites"])
    assert first == HOT != second


def test_kept_words_and_strength(model):
    source = PAIRS[4][0]
    assert model.transfer(source, "positive", keep="hard") == (
        "The room was clean. The bed was hard."
    )
    assert model.transfer(source, "positive", strength=0) == source
    assert model.transfer(source, "positive", strength=1) == PAIRS[4][1]


def test_the_word_to_change_is_the_most_relevant(model):
    [sentence] = model.explain(COLD, "positive").sentences
    line = sentence.source
    assert line.style == "negative"
    assert max(line.words, key=lambda word: word.relevance).text == "cold"
    assert [rewrite.text for rewrite in sentence.rewrites] == [HOT]


def test_threads_share_one_model(model):
    def rewrite(pair):
        return model.transfer(pair[0], pair[2], nbest=2).as_dict()

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(rewrite, PAIRS * 2)) == list(map(rewrite, PAIRS)) * 2


def test_too_little_confidence_returns_the_source(folder):
    # 1 / (1 + e ** -1) is 0.731.
    Card([], {"intercept": 0.25, "to positive": 0.75}).save(folder)
    model = StyleTransfer.load(folder)
    sure, unsure = (model.transfer(COLD, "positive", min_confidence=p) for p in (0.73, 0.74))
    assert (sure, sure.status, sure.confidence) == (HOT, "rewritten", 0.731)
    assert (unsure, unsure.status, unsure.edits) == (COLD, "unsure", [])
    assert unsure.sentences[0].rewrites[0].text == HOT


def test_a_least_confidence_needs_the_check_or_a_fitted_one(model):
    with pytest.raises(InputError, match="--min-confidence needs"):
        model.transfer(COLD, "positive", min_confidence=0.5, check=False)


def test_another_language_is_left_alone(folder, caplog):
    Card(["en"], {"intercept": 9}).save(folder)
    text = "Die Suppe war kalt und der Kellner war leider sehr unfreundlich."
    german, english = StyleTransfer.load(folder).transfer([text, COLD], "positive")
    assert (german, german.status, german.confidence, english) == (text, "skipped", 0, HOT)
    assert "'de'" in caplog.text


def test_no_other_model_stands_in_for_the_default(folder, monkeypatch):
    (folder / "no backbone").mkdir()
    set_settings(folder, backbone=str(folder / "no backbone"))
    monkeypatch.setitem(finding.SHIPPED, "ready", folder)
    with pytest.raises(InputError, match="no backbone"):
        StyleTransfer.load()


def test_a_missing_entailment_model_is_an_error(folder):
    set_settings(folder, entailment_model=str(folder / "rewriter.json"))
    with pytest.raises(InputError, match=r"rewriter\.json is a file; give a model's folder"):
        StyleTransfer.load(folder).transfer(PAIRS[-1][0], "formal")


@pytest.mark.parametrize("key", ["rank", "styles", "opposites", "backbone"])
def test_damaged_settings_are_named(folder, key):
    set_settings(folder, **{key: None})
    with pytest.raises(DamagedModelError, match=f"damaged at '{key}'"):
        StyleTransfer.load(folder)


@pytest.mark.parametrize("backend", ["engine", "torch"])
def test_a_missing_weight_is_named(folder, backend):
    weights = load_file(folder / "adapter_model.safetensors")
    lost = min(weights)
    save_file({k: v for k, v in weights.items() if k != lost}, folder / "adapter_model.safetensors")
    assert lost in refusal(
        f"styletx transfer --model {folder} --backend {backend} --to positive", COLD
    )
