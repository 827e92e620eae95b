"""`styletx transfer`, with a small model."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.rewriters.small.rewriter import RERANK_BEAM
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.recipes.stage import USER_DIR
from fairseq_styletx.training.recipes.weights import as_flags
from tests.support.helpers import printed, refusal, run, share_transferred

STYLETX = str(Path(sys.executable).with_name("styletx"))


@pytest.fixture(scope="module")
def converged(tmp_path_factory, demo_data):
    """A run of the default recipe on the whole demo corpus."""
    folder = tmp_path_factory.mktemp("styletx")
    run(f"styletx train {demo_data} --out {folder}")
    return folder


@pytest.fixture(
    scope="module", params=["tiny_run", pytest.param("converged", marks=pytest.mark.slow)]
)
def trained(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def model(trained):
    return StyleTransfer.load(trained)


@pytest.fixture(scope="module")
def negatives(demo_data):
    return read_lines(demo_data / "test.negative")


def transfer(trained, flags, text):
    return run(f"styletx transfer --model '{trained}' {flags}", text)


def test_one_line_comes_out_for_each_line_in(trained, negatives):
    odd = ["", "  ", "soup " * 200, "the  soup at Żółć was bland ."]
    result = transfer(trained, "--to positive", "\ufeff" + "\r\n".join(odd + negatives))
    outputs = result.stdout.split("\n")[:-1]
    assert outputs[:3] == odd[:3]
    assert "Żółć" in outputs[3]
    assert len(outputs) == len(odd + negatives)
    assert "200 words was left unchanged" in result.stderr


def test_a_file_is_read_like_standard_input(trained, demo_data):
    path, flags = demo_data / "test.positive", "--to negative --no-rerank"
    piped = transfer(trained, flags, path.read_text()).stdout
    assert transfer(trained, f"{path} {flags}", "").stdout == piped != path.read_text()


@pytest.mark.slow
def test_the_default_recipe_flips_the_style_and_keeps_the_rest(converged, negatives):
    sources = ["the  soup at Żółć was bland .", *negatives]
    outputs = transfer(converged, "--to positive", "\n".join(sources)).stdout.splitlines()
    assert outputs[0].startswith("the  soup at Żółć was ")
    assert share_transferred(sources, outputs, "positive") >= 0.95


@pytest.mark.slow
def test_it_does_so_without_reranking_too(converged, demo_data):
    outputs = transfer(converged, f"{demo_data}/test.positive --to negative --no-rerank", "").stdout
    sources = read_lines(demo_data / "test.positive")
    assert share_transferred(sources, outputs.splitlines(), "negative") >= 0.9


def test_nbest_gives_distinct_rewrites_in_order(trained):
    [line] = transfer(
        trained, "--to positive --nbest 4", "the soup was bland on monday ."
    ).stdout.splitlines()
    rewrites = json.loads(line)["sentences"][0]["rewrites"]
    assert len({rewrite["text"] for rewrite in rewrites}) == 4
    assert rewrites == sorted(rewrites, key=lambda rewrite: -rewrite["score"])


def test_a_sentence_that_could_not_be_moved_is_flagged(trained):
    text = "the soup was bland on monday .\n"
    result = transfer(
        trained, "--to positive --keep 'the soup was bland' --keep 'on monday .'", "\n" + text
    )
    assert "the soup was bland" in result.stdout
    assert "on monday ." in result.stdout
    result = transfer(trained, f"--to positive --keep '{text}' --no-rerank", "\n" + text)
    assert (result.stdout, result.stderr) == (
        "\n" + text,
        "warning: line 2 could not be made positive\n",
    )


def test_strength_zero_returns_the_input(model, negatives):
    assert [r.text for r in model.transfer(negatives, "positive", strength=0)] == negatives


@pytest.mark.slow
def test_the_own_style_returns_the_input(converged, negatives):
    results = StyleTransfer.load(converged).transfer(negatives, "negative")
    assert [(r.text, r.status) for r in results] == [
        (text, "already_in_style") for text in negatives
    ]


def test_the_batch_changes_no_output(model, negatives):
    together = [result.text for result in model.transfer(negatives, "positive")]
    assert [model.transfer([text], "positive")[0].text for text in negatives[:30]] == together[:30]


def test_the_stock_commands_rerank_alike(trained, model, negatives):
    command = f"""
        fairseq-interactive bin --user-dir {USER_DIR} --task style_transfer --target-style positive
        --path back_translation/checkpoint_best.pt --classifier classifier/checkpoint_best.pt
        --language-model language_model/checkpoint_best.pt --beam {RERANK_BEAM} --strength 0.7
        {as_flags(Manifest.load(trained).transfer_options)}
        --keep 'bland|the waiter' --buffer-size 50 --batch-size 20
    """
    outputs = printed(run(command, "\n".join(negatives), cwd=trained).stdout, "D")
    expected = model.transfer(negatives, "positive", strength=0.7, keep=["bland", "the waiter"])
    assert outputs == [result.text for result in expected]


def test_a_closed_pipe_is_quiet(tiny_run, demo_data):
    command = (
        f"{STYLETX} transfer {demo_data}/test.negative --model '{tiny_run}' --to positive | true"
    )
    assert subprocess.run(command, shell=True, capture_output=True).stderr == b""


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--to happy", "unknown style 'happy'; choose one of: negative, positive"),
        ("--to positive --from sad", "unknown style 'sad'"),
        ("--to positive missing.txt", "missing.txt: No such file"),
        ("--to positive --strength 2", "'2' is not a number from 0 to 1"),
    ],
)
def test_mistakes_in_rewriting_get_one_line(tiny_run, flags, message):
    assert message in refusal(f"styletx transfer --model '{tiny_run}' {flags}")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("back_translation/checkpoint_best.pt", "text", "damaged or not a checkpoint"),
        ("bin/dict.negative.txt", "text", "differs from"),
        ("run.json", "{", "run.json is damaged"),
        ("run.json", '{"format_version": 99}', "made by a newer fairseq-styletx"),
    ],
)
def test_a_damaged_run_gets_one_line(tiny_run, tmp_path, name, content, message):
    (shutil.copytree(tiny_run, tmp_path / "run") / name).write_text(content)
    assert message in refusal(f"styletx transfer --model {tmp_path}/run --to positive")


def test_an_unfinished_run_is_not_used(tiny_run, tmp_path):
    manifest = Manifest.load(tiny_run)
    manifest.finished.pop()
    manifest.save(tmp_path)
    assert "has not finished its back_translation stage" in refusal(
        f"styletx transfer --model {tmp_path} --to positive"
    )


def test_a_checkpoint_that_would_run_code_is_refused(tiny_run, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "sprung"),)

    torch.save(
        Trap(), shutil.copytree(tiny_run, tmp_path / "run") / "classifier/checkpoint_best.pt"
    )
    assert "damaged or not" in refusal(f"styletx transfer --model {tmp_path}/run --to positive")
    assert not (tmp_path / "sprung").exists()


def test_help_needs_no_torch():
    check = (
        "from fairseq_styletx.cli.main import *; build_parser(); sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)
