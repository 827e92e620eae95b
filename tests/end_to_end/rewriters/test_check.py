"""The learnt check: trained by fairseq, and run on the engine and on torch."""

import json

import numpy as np
import pytest

from fairseq_styletx import InputError, StyleTransfer
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.rewriters.check.engine import EngineVerdicts
from fairseq_styletx.rewriters.check.on_torch import TorchVerdicts
from tests.support.helpers import refusal, run
from tests.support.tiny_backbone import PAIRS
from tests.support.tiny_check import check_command

COLD, HOT = PAIRS[0][:2]


@pytest.fixture
def learnt(check_run, monkeypatch):
    monkeypatch.setenv("STYLETX_CHECK", str(check_run / "check"))


@pytest.mark.parametrize("backend", ["engine", "torch"])
def test_it_has_learnt_each_verdict_and_its_words(learnt, backend):
    model = StyleTransfer.load(backend=backend)
    good, copy, other = (
        model.check(COLD, text, "positive") for text in (HOT, COLD, "The room was hot.")
    )
    assert good.passed and good.confidence > 0.8
    assert [(p.kind, p.before, p.after) for p in copy.problems] == [("leftover", "cold", "cold")]
    assert [(p.kind, p.before, p.after) for p in other.problems] == [("name", "soup", "room")]


def test_the_engine_agrees_with_torch_on_texts_of_any_length(check_run):
    ours, theirs = EngineVerdicts(check_run / "check"), TorchVerdicts(check_run / "check")
    rows = [ours.inputs.encode(a * n, b, s, s != "formal") for a, b, s in PAIRS for n in (1, 4)]
    for found, expected in zip(ours.opinions(rows), theirs.opinions(rows), strict=True):
        assert np.exp(found.verdicts) == pytest.approx(np.exp(expected.verdicts), abs=0.08)
        assert found.tokens == pytest.approx(expected.tokens, abs=0.6)


def test_a_long_text_is_checked_a_passage_at_a_time():
    source = "".join(f"Room {n} was dirty. " for n in range(40))
    [problem, _] = (
        StyleTransfer.load().check(source, source.replace(" 33 ", " 93 "), "formal").problems
    )
    assert (problem.kind, source[problem.start : problem.end]) == ("amount", "33")


def test_a_table_gets_each_rewrites_verdict(tmp_path):
    rows = [
        "style,text,rewrite",
        "formal,thx,Thank you.",
        "formal,cant do tmrw,I cannot.",
        "polite,Go.,",
    ]
    write_lines(tmp_path / "a.csv", rows)
    result = run(f"styletx check {tmp_path}/a.csv")
    assert result.stdout.splitlines() == [
        f"{rows[0]},passed,confidence,problems",
        f"{rows[1]},true,0.881,",
        f"{rows[2]},false,0.2,\"changes a day, a time or a period ('tmrw')\"",
        f"{rows[3]},false,0.0,leaves something out ('Go.')",
    ]
    assert result.stderr == "1 of 3 rewrites passed.\n"
    lines = run(f"styletx check {tmp_path}/a.csv --to positive --json").stdout.splitlines()
    assert [json.loads(line)["passed"] for line in lines] == [True, True, False]
    write_lines(tmp_path / "b.csv", ["text,rewrite", "a,b"])
    assert "name the style with --to" in refusal(f"styletx check {tmp_path}/b.csv")


def test_a_check_that_cannot_be_loaded_is_an_error(pairs_run, check_run, tmp_path, monkeypatch):
    fields = json.loads((check_run / "check/check.json").read_text())
    (tmp_path / "check.json").write_text(json.dumps(fields | {"backbone": str(tmp_path)}))
    (tmp_path / "adapter_model.safetensors").write_bytes(
        (check_run / "check/adapter_model.safetensors").read_bytes()
    )
    monkeypatch.setenv("STYLETX_CHECK", str(tmp_path))
    model = StyleTransfer.load(pairs_run / "model")
    with pytest.raises(InputError, match="the check cannot run"):
        model.transfer(COLD, "positive")
    assert model.transfer(COLD, "positive", check=False) == HOT


def test_a_wrong_verdict_in_the_data_is_named(check_run, tmp_path):
    write_lines(
        tmp_path / "valid.jsonl", ['{"style": "a", "source": "b", "rewrite": "c", "verdict": 1}']
    )
    command = check_command(tmp_path, check_run / "classifier", tmp_path, "--max-update 1")
    assert "valid.jsonl, line 1: give an object" in refusal(command)
