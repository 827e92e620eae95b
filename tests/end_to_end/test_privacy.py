"""What leaves the machine, what an export holds, and who can read a run."""

import errno
import json
import os
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants
from huggingface_hub.errors import GatedRepoError

from fairseq_styletx import InputError, StyleTransfer, train
from fairseq_styletx.formats.corpus.examples import Example, write_examples
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage import hub, resources
from fairseq_styletx.storage.steering import Steering, as_json, load_steering
from tests.support.helpers import run
from tests.support.tiny_backbone import PAIRS

COLD, HOT = PAIRS[0][:2]


def test_a_rewrite_opens_no_connection_and_leaves_nothing_at_home(pairs_run, tmp_path):
    code = f"""
import sys
WATCHED = "socket.connect", "socket.get", "socket.send"
sys.addaudithook(lambda event, _: event.startswith(WATCHED) and print(event))
from fairseq_styletx import StyleTransfer
print(StyleTransfer.load("{pairs_run}/model", backend="engine").transfer({COLD!r}, "positive"))
"""
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    own = {k: v for k, v in os.environ.items() if not k.startswith(("ORT_", "CI"))} | home
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=own) == f"{HOT}\n"
    assert list(tmp_path.iterdir()) == []


def test_an_adapters_export_has_no_rare_or_personal_word(pairs_run, tmp_path):
    texts = [f"damn, Nowak owes {n} on 12345678" for n in range(6)] + ["damn chemo"]
    write_examples(tmp_path / "train.jsonl", [Example(t, t[5:], "formal") for t in texts])
    words = dict.fromkeys(["damn", "chemo", "nowak", "12345678"], 1.0)
    (tmp_path / "steering.json").write_bytes(as_json({"formal": Steering(0.5, words)}))
    command = (
        f"styletx export {pairs_run}/checkpoint_last.pt --steering {tmp_path} --out {tmp_path}/x"
    )
    assert "words left out: 3." in run(command).stderr
    assert load_steering(tmp_path / "x") == {"formal": Steering(0.5, {"damn": 1.0})}


@pytest.mark.slow
def test_a_private_table_gives_a_private_run_and_an_export_without_its_names(demo_data, tmp_path):
    rows = [
        {"text": f"Says Okafor: {line.replace(' .', '.')}", "label": style}
        for style in ("negative", "positive")
        for line in read_lines(demo_data / f"train.{style}")[:60]
    ]
    write_lines(table := tmp_path / "a.jsonl", map(json.dumps, rows))
    table.chmod(0o600)
    training = train(table, tmp_path / "run")
    assert (training.styles, training.report.is_file()) == (["negative", "positive"], True)
    assert {path.stat().st_mode & 0o077 for path in (tmp_path / "run").rglob("*")} == {0}
    assert b"okafor" in (tmp_path / "run/corpus/sentencepiece.model").read_bytes()
    run(f"styletx export {tmp_path}/run --out {tmp_path}/x")
    assert [p for p in (tmp_path / "x").rglob("*.*") if b"kafor" in p.read_bytes()] == []
    assert "Okafor" in StyleTransfer.load(tmp_path / "x").transfer(rows[0]["text"], "positive")


def test_offline_a_backbone_that_was_downloaded_by_its_commit_is_found(
    backbone, tmp_path, monkeypatch
):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    folder = shutil.copytree(backbone, tmp_path / "models--a--b/snapshots" / ("f" * 40))
    assert (hub.newest_revision("a/b"), hub.local_folder("a/b", "")) == ("f" * 40, folder)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (GatedRepoError.__new__(GatedRepoError), "is gated; accept its terms"),
        (OSError(errno.EROFS, "Read-only", "/home/x"), "cannot be stored in /home/x; set HF_HOME"),
        (ConnectionError(), "the connection to huggingface.co"),
    ],
    ids=["gated", "read-only", "offline"],
)
def test_a_failed_download_is_blamed_on_its_cause(error, message, monkeypatch):
    def fail(*unused, **options):
        raise error

    monkeypatch.setattr("huggingface_hub.snapshot_download", fail)
    with pytest.raises(InputError, match=message):
        hub.local_folder("a/b", "c")


def test_too_little_disk_is_found_before_a_download(tmp_path):
    with pytest.raises(InputError, match="needs 1,000,000,000 MB of disk"):
        resources.require_disk("a/b", 1e15, tmp_path / "not/yet")


@pytest.mark.parametrize(("quota", "most"), [("50000 100000", 1), ("max 100000", 64)])
def test_threads_follow_a_containers_quota(tmp_path, monkeypatch, quota, most):
    monkeypatch.delenv("OMP_NUM_THREADS")
    monkeypatch.setattr(resources, "CGROUP", tmp_path)
    monkeypatch.setattr(resources.psutil, "cpu_count", lambda logical: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    (tmp_path / "cpu.max").write_text(quota)
    assert resources.thread_count() == most
