"""Damaged and hostile run folders, and what the library does to the program that hosts it."""

import json
import math
import os
import pickle
import shutil
import subprocess
import sys
from dataclasses import asdict
from pathlib import Path

import cloudpickle
import pytest
import torch
from tokenizers import Tokenizer
from tokenizers.models import WordLevel
from tokenizers.pre_tokenizers import WhitespaceSplit

from fairseq_styletx import DamagedModelError, StyleTransfer
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.models.hugging_face import transformers
from fairseq_styletx.models.pretrained import PretrainedConfig, PretrainedRewriter, adapter_settings
from fairseq_styletx.runs.layout import CLASSIFIER
from tests.helpers import refusal, run, stock_command

REWRITER = "back_translation/checkpoint_best.pt"
TEXT = "The soup was bland on Monday."


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("run_format_1"), tmp_path / "run")


def interactive(folder, flags=""):
    flags = f"--target-style positive {flags}"
    return stock_command("interactive", folder / "bin", folder / REWRITER, flags)


def change(tree, key, value):
    *parents, last = key.split("/")
    for parent in parents:
        tree = tree[parent]
    if value is ...:
        del tree[last]
    else:
        tree[last] = value(tree[last]) if callable(value) else value


@pytest.mark.parametrize(
    ("key", "value", "fault"),
    [
        ("stages", None, "must be a list of names"),
        ("stages", ..., "is missing"),
        ("finished", "all", "must be a list of names"),
        ("format_version", "1", "must be a whole number"),
        ("settings", [], "must be an object"),
        ("checkpoint", "../other.pt", "must be a path inside"),
        ("checkpoint", "a\0b", "must be a path inside"),
        ("subwords", 3, "must be null or a path"),
        ("seconds_spent", {"corpus": "1"}, "must be an object of numbers"),
        ("colour", 1, "is unknown"),
        ("transfer_options", None, "must be an object"),
        ("transfer_options/rerank_temperature", 0, "must be a number above 0"),
        ("transfer_options/shortlist_size", -5, "must be a whole number of at least 0"),
        ("transfer_options/merge_after", 1.5, "must be a whole number"),
        ("transfer_options/finalists", 2, "must be a number from 0 to 1"),
        ("transfer_options/rerank_style", math.nan, "must be a finite number"),
        ("transfer_options/rerank_edits", None, "must be a finite number"),
        ("transfer_options/precision", "half", "must be auto or mixed or full"),
        ("teacher_options/beam", 1, "is unknown"),
    ],
)
def test_a_damaged_manifest_is_refused_by_key(folder, key, value, fault):
    fields = json.loads((folder / "run.json").read_text())
    change(fields, key, value)
    (folder / "run.json").write_text(json.dumps(fields))
    with pytest.raises(DamagedModelError, match=f"damaged: '{key.replace('/', '.')}' {fault}"):
        StyleTransfer.load(folder)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("model/output.weight", ..., "'output.weight' is missing"),
        ("model/fingerprint", ..., "'fingerprint' is missing"),
        ("model/format_version", "1", "'format_version' is missing"),
        ("model/output.weight", torch.zeros(7), r"'output.weight' has the shape \[7\], not \[2, "),
        ("model/output.weight", lambda weight: weight * math.nan, "'output.weight' is not finite"),
        ("model/spare", torch.zeros(1), "'spare' has no place"),
        ("model", None, "lacks 'model'"),
        ("cfg", ..., "lacks 'cfg.model._name'"),
        ("cfg/model/embed_dim", -1, "damaged at 'cfg.model.embed_dim'"),
        ("cfg/model/embed_dim", "wide", "damaged at 'cfg.model.embed_dim'"),
    ],
)
def test_a_damaged_checkpoint_is_refused_by_key(folder, key, value, message):
    state = read_checkpoint(folder / CLASSIFIER)
    change(state, key, value)
    torch.save(state, folder / CLASSIFIER)
    with pytest.raises(DamagedModelError, match=f"{CLASSIFIER}.*{message}"):
        StyleTransfer.load(folder)


@pytest.mark.parametrize("name", ["run.json", "card.json", "rewriter.json"])
def test_broken_json_is_refused_by_line(folder, name):
    (folder / name).write_text('{"format_version": 1,\n}')
    with pytest.raises(DamagedModelError, match=f"{name} is damaged .* line [12] column"):
        StyleTransfer.load(folder)


def test_a_stock_command_names_a_missing_weight_and_a_bad_option(folder):
    assert refusal(interactive(folder, "--rerank-temperature 0"), "the soup\n") == (
        "error: --rerank-temperature is 0.0; give a number above 0"
    )
    state = read_checkpoint(folder / REWRITER)
    name, _ = state["model"].popitem()
    torch.save(state, folder / REWRITER)
    assert f"weight {name!r} is missing" in refusal(interactive(folder))


def test_torchs_switch_for_old_checkpoints_runs_no_code(folder, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(folder / "sprung"),)

    torch.save({"model": Trap()}, folder / REWRITER)
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(DamagedModelError):
        StyleTransfer.load(folder)
    name, *arguments = interactive(folder).split()
    stock = subprocess.run(
        [Path(sys.executable).with_name(name), *arguments], input="", capture_output=True, text=True
    )
    [line] = [line for line in stock.stderr.splitlines() if "| INFO |" not in line]
    assert line.startswith(f"error: {folder / REWRITER} is damaged or not a checkpoint")
    assert not (folder / "sprung").exists()


HOST = """
import gc, logging, os, pickle, sys, warnings
import torch

def state():
    return [
        sys.excepthook, list(warnings.filters), dict(os.environ), gc.get_freeze_count(),
        logging.root.level, list(logging.root.handlers), torch.load, torch.get_num_threads(),
        torch.get_rng_state().tolist(), set(torch.serialization.get_safe_globals()),
    ]

before = state()
model, text = pickle.load(sys.stdin.buffer)
result = model.transfer(text, "positive")
assert state() == before
from fairseq import checkpoint_utils
assert checkpoint_utils.torch_persistent_save.__module__ == "fairseq.checkpoint_utils"
pickle.dump(result, sys.stdout.buffer)
"""


def test_a_pickled_model_rewrites_in_another_program_and_leaves_it_alone(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    model = StyleTransfer.load("run")
    host = subprocess.run(
        [sys.executable, "-c", HOST],
        input=pickle.dumps((model, TEXT)),
        capture_output=True,
        cwd="/",
    )
    assert host.returncode == 0, host.stderr.decode()
    result = pickle.loads(host.stdout)
    assert result.status == "rewritten"
    assert result.as_dict() == model.transfer(TEXT, "positive").as_dict()


def test_a_model_is_unpickled_once_until_its_run_changes(folder):
    first = pickle.dumps(StyleTransfer.load(folder))
    assert pickle.loads(first) is pickle.loads(first)
    os.utime(folder / "run.json", (2**32, 2**32))
    assert pickle.loads(pickle.dumps(StyleTransfer.load(folder))) is not pickle.loads(first)


@pytest.mark.parametrize("dumps", [pickle.dumps, cloudpickle.dumps])
def test_a_shipped_model_is_pickled_by_its_name(dumps):
    pickled = dumps(StyleTransfer.load("small"))
    assert b"bundled" not in pickled
    assert pickle.loads(pickled).styles == ["negative", "positive"]


def test_a_pretrained_rewriter_is_pickled_without_its_weights(tmp_path):
    words = ["<unk>", "</s>", "yes", "no", "Yes", "No", *TEXT.split()]
    cutter = Tokenizer(WordLevel({word: place for place, word in enumerate(words)}, "<unk>"))
    cutter.pre_tokenizer = WhitespaceSplit()
    library, backbone = transformers(), tmp_path / "backbone"
    tokenizer = library.PreTrainedTokenizerFast(tokenizer_object=cutter, eos_token="</s>")
    tokenizer.save_pretrained(backbone)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 2}
    config = library.LlamaConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    library.LlamaForCausalLM(config).save_pretrained(backbone)
    cfg = PretrainedConfig("pretrained", str(backbone), styles="a,b", meaning_styles="a,b")
    weights = PretrainedRewriter(adapter_settings(cfg), half=False).state_dict()
    state = {"cfg": {"model": asdict(cfg)}, "optimizer_history": [], "extra_state": {}}
    torch.save(state | {"model": weights}, tmp_path / "checkpoint.pt")
    run(f"styletx export {tmp_path}/checkpoint.pt --out {tmp_path}/model")

    model = StyleTransfer.load(tmp_path / "model")
    assert len(pickled := pickle.dumps(model)) < 1000
    assert (again := pickle.loads(pickled)) is not model
    assert again.transfer(TEXT, "b").as_dict() == model.transfer(TEXT, "b").as_dict()


def test_a_dict_of_texts_is_refused(folder):
    with pytest.raises(TypeError, match="text is a dict, whose keys would be rewritten"):
        StyleTransfer.load(folder).transfer({"text": TEXT}, "positive")


def test_the_dry_run_script_stops_at_its_first_error(demo_data, tmp_path):
    script = run(f"styletx train {demo_data} --out {tmp_path}/run --dry-run").stdout
    for name, body in [("styletx", "exit 3"), ("fairseq-preprocess", "touch went-on")]:
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    shell = subprocess.run(["sh", "-c", script], env={"PATH": f"{tmp_path}:{os.defpath}"})
    assert (shell.returncode, list((tmp_path / "run").iterdir())) == (3, [])
