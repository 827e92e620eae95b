"""Damaged and hostile run folders."""

import json
import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from fairseq_styletx import DamagedModelError, StyleTransfer
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.storage.layout import CLASSIFIER
from tests.support.helpers import refusal, stock_command
from tests.support.paths import FIRST_FORMAT_RUN

REWRITER = "back_translation/checkpoint_best.pt"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")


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


@pytest.mark.slow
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
