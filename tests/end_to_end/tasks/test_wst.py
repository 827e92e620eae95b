"""Both of WST's stages through the stock commands."""

import json

import pytest

from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.base import read_checkpoint
from tests.support.helpers import (
    STYLE_WORDS,
    logged,
    printed,
    run,
    share_transferred,
    stock_command,
    train,
)

pytestmark = pytest.mark.slow

MODEL = "--arch wst_small --embed-dim 48 --hidden-dim 64 --lexical-shortcut --attentive-style"
OURS = "--straight-through --keep-length --detach-content-gate --anchor-weight 1"


@pytest.fixture(scope="module")
def stage_2_flags(tmp_path_factory, bin_folder, classifier, language_model):
    folder = tmp_path_factory.mktemp("stage1")
    flags = "--task wst_reconstruction --criterion relevance_reconstruction --restoration-weight 30"
    train(bin_folder, folder, f"{MODEL} {flags} --classifier {classifier} --lr 5e-3 --max-epoch 6")
    return f"""
        {MODEL} --style-component --task wst_transfer --criterion wst --classifier {classifier}
        --language-model {language_model} --finetune-from-model {folder}/checkpoint_last.pt
        --optimizer two_rate_adam --best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric
    """


@pytest.fixture(scope="module")
def trained(tmp_path_factory, bin_folder, stage_2_flags):
    folder = tmp_path_factory.mktemp("stage2")
    log = train(
        bin_folder, folder, f"{stage_2_flags} {OURS} --lr 3e-4 --new-lr-factor 20 --max-epoch 3"
    )
    (folder / "log").write_text(log.stdout)
    return folder / "checkpoint_best.pt"


@pytest.fixture(scope="module")
def warmed_up(tmp_path_factory, bin_folder, stage_2_flags):
    """As in the recipe. Without the warm-up, how many words end up neutral is a matter of luck."""
    folder = tmp_path_factory.mktemp("warmed_up")
    warm_up = """
        --task edit_denoising --criterion relevance_reconstruction --restoration-weight 30
        --single-words --span-drop 0 --span-threshold 0.4 --lr 3e-3 --new-lr-factor 2 --max-epoch 2
    """
    train(bin_folder, folder / "first", f"{stage_2_flags} {warm_up}")
    start = f"--finetune-from-model {folder}/first/checkpoint_last.pt"
    flags = f"{stage_2_flags} {OURS} {start} --lr 3e-4 --new-lr-factor 5 --max-epoch 1"
    train(bin_folder, folder, flags)
    return folder / "checkpoint_best.pt"


def test_stage_2_by_itself_transfers_most_sentences(trained, bin_folder):
    shares = []
    for target in STYLE_WORDS:
        output = run(
            stock_command("generate", bin_folder, trained, f"--target-style {target}")
        ).stdout
        shares.append(share_transferred(printed(output, "S"), printed(output, "D"), target))
    assert sum(shares) / 2 >= 0.6


def test_each_loss_is_logged_by_name(trained):
    last = logged(trained.with_name("log").read_text(), "train")[-1]
    names = ["style", "consistency", "content", "fluency", "anchor"]
    assert all(float(last[f"train_{name}_loss"]) >= 0 for name in names)


@pytest.mark.parametrize("target", ["negative", "positive"])
def test_generate_transfers_and_finds_the_style_words(warmed_up, bin_folder, target):
    flags = f"--target-style {target} --print-relevance"
    output = run(stock_command("generate", bin_folder, warmed_up, flags)).stdout
    assert share_transferred(printed(output, "S"), printed(output, "D"), target) >= 0.8
    peaks = [
        max(zip(map(float, relevance.split()), sentence.split(), strict=True))[1]
        for relevance, sentence in zip(printed(output, "R"), printed(output, "D"), strict=True)
    ]
    assert sum(word in STYLE_WORDS[target] for word in peaks) >= 80


def test_interactive_reports_relevance_by_line(trained, bin_folder, demo_data, tmp_path):
    lines = ["", *read_lines(demo_data / "test.negative")[:5] * 2]
    flags = f"--target-style positive --buffer-size 8 --batch-size 3 --details {tmp_path}/d.jsonl"
    output = run(stock_command("interactive", bin_folder, trained, flags), "\n".join(lines)).stdout
    details = sorted(map(json.loads, read_lines(tmp_path / "d.jsonl")), key=lambda row: row["id"])
    assert [(row["id"], row["source"]) for row in details] == list(enumerate(lines))
    for row, text in zip(details[1:], printed(output, "D")[1:], strict=True):
        [rewrite] = row["rewrites"]
        assert (rewrite["text"], len(rewrite["relevance"])) == (text, len(text.split()))


def test_a_collapse_is_reported_and_never_the_best(bin_folder, stage_2_flags, tmp_path):
    flags = f"{stage_2_flags} --round-size 640"
    train(bin_folder, tmp_path, f"{flags} --lr 1e-6 --max-epoch 1")
    # The paper's objective, less the term that holds the output to the input.
    log = train(bin_folder, tmp_path, f"{flags} --lr 2e-2 --content-weight 0 --max-epoch 3").stdout
    assert "training has collapsed at update 60: outputs" in log
    assert (
        read_checkpoint(tmp_path / "checkpoint_best.pt")["optimizer_history"][-1]["num_updates"]
        == 20
    )
