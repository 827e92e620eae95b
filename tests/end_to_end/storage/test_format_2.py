"""The files that version 2 of a run changed or added, as it saved them."""

import json
import shutil
from types import SimpleNamespace

import pytest

from fairseq_styletx import StyleTransfer, train
from fairseq_styletx.rewriters.chat.cache import ReplyCache
from fairseq_styletx.rewriters.chat.prompts import Reply
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import styles_of
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.steering import load_steering
from tests.support.aligned_texts import ROWS, write_rows
from tests.support.helpers import run
from tests.support.paths import FIXTURES

RUN = FIXTURES / "run_format_2"


def test_the_run_opens():
    assert Manifest.load_finished(RUN).verdict == {"grade": "good", "findings": []}
    assert Card.load(RUN) == Card(["en"], source_styles=["plain"])
    assert styles_of(RUN) == AdapterSettings.load(RUN / "model").styles
    assert styles_of(RUN)[-2:] == ["polite", "pirate"]
    steering = load_steering(RUN / "model")["pirate"]
    assert (steering.edit_cost, steering.words["my"]) == (0.23, 5.61)


def test_its_replies_are_found(tmp_path):
    path = shutil.copyfile(RUN / "data/replies.sqlite", tmp_path / "replies")
    cache = ReplyCache(SimpleNamespace(name="m", place="this machine"), path)
    assert cache.get([{"role": "user", "content": "Hello."}]) == Reply("Ahoy.")


def test_a_whole_pretrained_run_reads_as_it_did_resumes_and_exports(tmp_path):
    saved = shutil.copytree(FIXTURES / "run_format_2_pretrained", tmp_path / "saved")
    for path in (saved / "run").rglob("*.json"):
        path.write_text(path.read_text().replace("/tmp/tiny/backbone", f"{saved}/backbone"))
    model = StyleTransfer.load(saved / "run", backend="torch")
    words = model.explain("Just fix the van.", "kind").sentences[0].source.words
    expected = json.loads((saved / "relevance.json").read_text())
    assert [word.relevance for word in words] == pytest.approx(expected, abs=0.02)
    weights = (saved / "run/model/adapter_model.safetensors").read_bytes()
    write_rows(saved / "pairs.csv", ["blunt", "kind"], ROWS)
    train(saved / "pairs.csv", saved / "run", pairs="blunt,kind", backbone=f"{saved}/backbone")
    run(f"styletx export {saved}/run --out {tmp_path}/export")
    assert (tmp_path / "export/adapter_model.safetensors").read_bytes() == weights
