"""The scripts that build the shipped models, count usable rewrites and fit confidence."""

import json
import math
import re
from random import Random

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.check import CheckSettings
from ready.examples import STYLES
from ready.tables import read_table, write_table
from tests.support.helpers import run
from tests.support.paths import ROOT

SCRIPTS = ROOT / "scripts"


def test_labels_find_their_way_back_from_a_blind_sheet(tmp_path):
    sources = [f"text {number}" for number in range(12)]
    for name, good in (("ours", 9), ("theirs", 2)):
        rewrites = [f"{'good' if n < good else 'bad'} {n} {len(name)}" for n in range(12)]
        pairs = zip(sources, rewrites, strict=True)
        rows = [{"style": "formal", "source": s, "rewrite": r} for s, r in pairs]
        statuses = ["unsure" if name == "ours" else "rewritten", *["rewritten"] * 11]
        rows = [row | {"status": status} for row, status in zip(rows, statuses, strict=True)]
        write_table(tmp_path / f"{name}.tsv", rows)
    command = f"python {SCRIPTS}/blind_reading.py ours.tsv theirs.tsv"
    run(f"{command} --sheet sheet", cwd=tmp_path)
    items = re.findall(r"(\d+)\. (good|bad) \d+ (\d)", (tmp_path / "sheet").read_text())
    assert {system for _, _, system in items[::2]} == {"4", "6"}
    answers = [
        f"{number} {1 if word == 'good' else 'h' if size == '4' else 0}\n"
        for number, word, size in items
    ]
    (tmp_path / "labels").write_text("".join(answers[:-1]))
    assert "rewrite 24" in run(f"{command} --labels labels", check=False, cwd=tmp_path).stderr
    (tmp_path / "labels").write_text("".join(answers))
    output = run(f"{command} --labels labels", cwd=tmp_path).stdout
    assert output.splitlines()[::2] == [
        "ours, to formal: 8 usable, 3 harmful and 1 held back of 12",
        "theirs, to formal: 2 usable, 0 harmful and 0 held back of 12",
    ]
    assert [row["usable"] for row in read_table(tmp_path / "theirs.tsv")] == list("110000000000")


def test_a_fit_recovers_the_chances_behind_its_labels(tmp_path):
    rng, rows = Random(0), []
    for _ in range(4000):
        value = rng.gauss(5, 3)
        usable = rng.random() < 1 / (1 + math.exp(2 - 0.5 * value))
        evidence = json.dumps({"intercept": 1, "telling": value, "idle": rng.random()})
        rows.append({"usable": str(int(usable)), "evidence": evidence})
    write_table(tmp_path / "read.tsv", rows)
    Card(["en"]).save(tmp_path)
    run(f"python {SCRIPTS}/fit_confidence.py {tmp_path}/read.tsv --model {tmp_path}")
    card = Card.load(tmp_path)
    assert card.confidence == pytest.approx({"intercept": -2, "telling": 0.5, "idle": 0}, abs=0.25)
    assert card.confidence["telling"] == pytest.approx(0.5, abs=0.05)
    assert card.languages == ["en"]


def test_the_recorded_evidence_gives_the_confidence_stated(tmp_path):
    write_table(tmp_path / "texts.tsv", [{"style": "positive", "source": "The soup was awful."}])
    run(f"python {SCRIPTS}/rewrite_for_reading.py small texts.tsv out.tsv", cwd=tmp_path)
    [row] = read_table(tmp_path / "out.tsv")
    weights = Card.load(SCRIPTS.parent / "fairseq_styletx/storage/shipped/small").confidence
    log_odds = sum(weights[name] * value for name, value in json.loads(row["evidence"]).items())
    assert float(row["confidence"]) == pytest.approx(1 / (1 + math.exp(-log_odds)), abs=0.005)


@pytest.mark.slow
def test_one_command_builds_an_adapter_from_the_pairs(backbone, tmp_path):
    flags = f"--out {tmp_path} --backbone {backbone} --pairs 20 --epochs 1"
    run(f"python {SCRIPTS}/build_fast.py {flags}")
    assert StyleTransfer.load(tmp_path / "model").styles == STYLES


@pytest.mark.slow
def test_one_command_builds_and_fits_a_check(check_run, tmp_path):
    for name in ("imitated", "fast", "ready", "unchanged", "held_out", "with_doubts"):
        lines = read_lines(ROOT / f"pairs/verdicts/{name}.jsonl")
        write_lines(
            tmp_path / f"{name}.jsonl", lines[: 100 if name in ("held_out", "with_doubts") else 8]
        )
    flags = f"--out {tmp_path} --data {tmp_path} --classifier {check_run}/classifier"
    assert "harmful: AUC" in run(f"python {SCRIPTS}/build_check.py {flags}").stdout
    fitted = CheckSettings.load(tmp_path / "check")
    assert fitted.harmful_with_doubts.keys() - fitted.harmful.keys() == {"doubt", "worst doubt"}
    assert "harm in rewrite" in fitted.harmful
