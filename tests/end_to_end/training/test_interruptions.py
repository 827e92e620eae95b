"""Runs that are killed, interrupted, starved of disk or spread over processes."""

import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
import torch

from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.storage.pool import Pool
from tests.support.helpers import logged, refusal, run, train_command, trained
from tests.support.paths import FIRST_FORMAT_RUN

STYLETX = str(Path(sys.executable).with_name("styletx"))
STAGES = ["classifier", "language_model", "denoising", "back_translation"]


@contextmanager
def training(data, folder, *flags):
    command = [STYLETX, "train", data, "--out", folder, *flags]
    # A process that ignores Ctrl-C would pass that on.
    heed = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, start_new_session=True, stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        try:
            yield process
        finally:
            process.kill()  # The parent alone: its commands must follow it by themselves.


def wait_for(process, condition):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def logs(folder, stage, text):
    """A condition that holds once a stage has logged `text` anew."""
    path = folder / "logs" / f"{stage}.log"
    known = path.stat().st_size if path.exists() else 0
    return lambda: path.exists() and text.encode() in path.read_bytes()[known:]


def kill_at(data, folder, stage, text, *flags):
    condition = logs(folder, stage, text)
    with training(data, folder, *flags) as process:
        wait_for(process, condition)
    assert process.returncode == -signal.SIGKILL


@pytest.fixture
def ignoring_ctrl_c():
    """As a shell's background job does, so that the test is the same wherever it is started."""
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    yield
    signal.signal(signal.SIGINT, previous)


@pytest.mark.slow
@pytest.mark.usefixtures("ignoring_ctrl_c")
def test_a_run_survives_every_fault_and_ends_as_if_it_had_met_none(tiny_data, tiny_run, tmp_path):
    data, folder = tiny_data, tmp_path / "faulty"

    kill_at(data, folder, "dictionary", "Namespace")
    kill_at(data, folder, "binarize_negative", "Dictionary:")
    kill_at(data, folder, "classifier", "begin training epoch 2")

    # A pipe in place of the next checkpoint holds its writer in the middle of the save.
    partial = folder / "language_model/checkpoint_best.pt.partial"
    partial.parent.mkdir()
    os.mkfifo(partial)
    with training(data, folder) as process, partial.open("rb") as pipe:
        start = pipe.read(1000)
        assert "another training is using" in refusal(f"styletx train {data} --out {folder}")
        process.kill()
        time.sleep(1)
    partial.unlink(missing_ok=True)
    partial.write_bytes(start)

    interrupt = logs(folder, "denoising", "begin training epoch 3")
    with training(data, folder) as process:
        wait_for(process, interrupt)
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait() == 130
        assert b"Traceback" not in process.stderr.read()

    last = folder / "denoising/checkpoint_last.pt"
    before = last.read_bytes()
    Path(f"{last}.partial").unlink(missing_ok=True)
    Path(f"{last}.partial").symlink_to("/dev/full")
    failed = run(f"styletx train {data} --out {folder}", check=False)
    assert "checkpoint_last.pt: No space left on device; free some" in failed.stderr
    assert (failed.returncode, last.read_bytes()) == (1, before)

    kill_at(data, folder, "denoising", "begin training epoch")
    kill_at(data, folder, "back_translation", "loading train data")
    kill_at(data, folder, "back_translation", "| pool {")
    kill_at(data, folder, "back_translation", "Saved checkpoint")
    trained(f"styletx train {data} --out {folder}")

    for stage in STAGES:
        for name in ("checkpoint_best.pt", "checkpoint_last.pt"):
            weights = [read_checkpoint(f / stage / name)["model"] for f in (tiny_run, folder)]
            torch.testing.assert_close(*weights, rtol=0, atol=0)


@pytest.mark.slow
def test_two_processes_share_every_sentence_agree_and_resume(tiny_data, tmp_path):
    data = tiny_data
    kill_at(data, tmp_path, "denoising", "begin training epoch 3", "--workers", "2")
    assert "started with --workers 2" in refusal(f"styletx train {data} --out {tmp_path}")
    trained(f"styletx train {data} --out {tmp_path} --workers 2")
    log = {stage: (tmp_path / "logs" / f"{stage}.log").read_text() for stage in STAGES}
    assert "Loaded checkpoint denoising/checkpoint_last.pt" in log["denoising"]

    count = len(Corpus(tmp_path / "bin").split("train"))
    epoch = logged(log["classifier"], "train")[0]
    assert float(epoch["train_bsz"]) * int(epoch["train_num_updates"]) == pytest.approx(
        count, abs=1
    )
    assert f"rewrote {count // 2} of {count // 2} sentences" in log["back_translation"]
    pooled = Pool(tmp_path / "back_translation").load_round(1)
    assert sorted(candidate.sentence for candidate in pooled) == list(range(count))
    for text in log.values():
        digests = re.findall(r"each rank's weights: (\w+) (\w+)", text)
        assert digests
        assert all(first == second for first, second in digests)


def test_a_loss_that_is_not_finite_stops_training_by_name(bin_folder, tmp_path):
    flags = "--task style_classification --arch text_cnn --criterion style_classification"
    command = train_command(bin_folder, tmp_path, f"{flags} --lr 1e30 --max-epoch 1")
    assert refusal(command) == "error: the style loss is not finite; lower --lr"


def test_a_checkpoint_of_a_newer_format_is_refused(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")
    path = folder / Manifest.load(folder).checkpoint
    state = read_checkpoint(path)
    state["model"]["format_version"] += 1
    torch.save(state, path)
    assert "made by a newer fairseq-styletx" in refusal(
        f"styletx transfer --model {folder} --to positive"
    )
