"""SE-DAE through the stock commands: preprocess, train, resume, generate and interactive."""

import math
import re
import shutil
from types import SimpleNamespace

import pytest
import torch

from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.storage.pool import Pool
from tests.support.helpers import (
    logged,
    printed,
    refusal,
    run,
    share_transferred,
    stock_command,
    train,
    train_command,
)

MODEL = "--arch sedae_small --embed-dim 48 --hidden-dim 64 --lexical-shortcut --criterion sedae"


@pytest.fixture(scope="module")
def trained(tmp_path_factory, bin_folder, classifier):
    """Back-translation is stopped in the middle of its second epoch, then resumed."""
    folder = tmp_path_factory.mktemp("sedae")
    denoising = "--task style_denoising --mle-weight 1 --word-shuffle 0 --word-drop 0.02"
    train(bin_folder, folder / "denoising", f"{MODEL} {denoising} --lr 5e-3 --max-epoch 6")
    flags = f"""
        {MODEL} --task style_back_translation --classifier {classifier} --lr 2e-3 --max-epoch 3
        --finetune-from-model {folder}/denoising/checkpoint_last.pt --round-size 3200
        --best-checkpoint-metric self_g2 --maximize-best-checkpoint-metric
    """
    first = train(bin_folder, folder / "run", f"{flags} --max-update 150").stdout
    second = train(bin_folder, folder / "run", flags).stdout
    return SimpleNamespace(
        folder=folder,
        flags=flags,
        first=first,
        second=second,
        model=folder / "run/checkpoint_best.pt",
    )


@pytest.fixture(scope="module")
def untrained(tmp_path_factory, bin_folder):
    folder = tmp_path_factory.mktemp("untrained")
    train(
        bin_folder,
        folder,
        f"{MODEL} --task style_denoising --mle-weight 1 --round-size 8 --max-epoch 1",
    )
    return folder / "checkpoint_last.pt"


def test_the_classifier_learns_the_styles(classifier):
    assert logged(classifier.with_name("log").read_text(), "valid")[-1]["valid_accuracy"] == "100"


@pytest.mark.slow
def test_a_resumed_run_equals_an_uninterrupted_one(trained, bin_folder):
    whole = train(bin_folder, trained.folder / "whole", trained.flags).stdout
    assert logged(trained.first, "pool") == logged(whole, "pool")[:2]
    assert logged(trained.second, "pool") == logged(whole, "pool")[1:]
    weights = [
        read_checkpoint(trained.folder / n / "checkpoint_last.pt")["model"]
        for n in ("run", "whole")
    ]
    torch.testing.assert_close(*weights)


@pytest.mark.slow
def test_the_pool_never_loses_a_better_candidate(trained):
    pool = Pool(trained.folder / "run")
    before, after = ({c.sentence: c.score for c in pool.load_round(n)} for n in (2, 3))
    gains = [after[sentence] - before[sentence] for sentence in before.keys() & after.keys()]
    assert min(gains) >= 0 < max(gains)
    assert pool.load_round(4) == []


@pytest.mark.slow
def test_validation_picks_the_best_geometric_mean(trained):
    validations = logged(trained.first + trained.second, "valid")
    accuracy, bleu, g2 = (
        float(validations[-1][f"valid_{n}"]) for n in ("style_accuracy", "self_bleu", "self_g2")
    )
    assert accuracy > 90
    assert g2 == pytest.approx((accuracy * bleu) ** 0.5, abs=0.02)
    best = read_checkpoint(trained.model)["extra_state"]["val_loss"]
    assert best == max(float(validation["valid_self_g2"]) for validation in validations)


@pytest.mark.slow
@pytest.mark.parametrize("target", ["negative", "positive"])
def test_generate_flips_the_style_and_keeps_the_content(trained, bin_folder, target):
    output = run(
        stock_command("generate", bin_folder, trained.model, f"--target-style {target}")
    ).stdout
    assert len(printed(output, "D")) == 100
    assert share_transferred(printed(output, "S"), printed(output, "D"), target) >= 0.8


@pytest.mark.slow
def test_interactive_copies_unknown_words_and_loses_no_line(trained, bin_folder, demo_data):
    sentences = read_lines(demo_data / "test.negative")
    odd = ["", " ".join(["soup"] * 3000), "the soup at </s> was bland ."]
    flags = "--target-style positive --buffer-size 40 --max-tokens 500"
    command = stock_command("interactive", bin_folder, trained.model, flags)
    outputs = printed(run(command, "\n".join(odd + sentences) + "\n").stdout, "D")
    assert outputs[:2] == odd[:2]
    assert share_transferred(odd[2:], outputs[2:3], "positive") == 1
    assert share_transferred(sentences, outputs[3:], "positive") >= 0.8
    assert "<unk>" not in " ".join(outputs)


@pytest.mark.slow
def test_generate_rewrites_under_a_training_tasks_name_too(untrained, bin_folder):
    command = stock_command("generate", bin_folder, untrained, "--target-style positive --beam 1")
    expected = run(command).stdout
    for task in ("style_denoising", "edit_back_translation", "wst_transfer"):
        output = run(command.replace("--task style_transfer", f"--task {task}")).stdout
        assert printed(output, "D") == printed(expected, "D") != printed(output, "S")
        assert len(printed(output, "D")) == 100


def test_a_line_too_long_to_write_has_the_probability_zero(untrained, bin_folder):
    command = stock_command("interactive", bin_folder, untrained, "--target-style positive")
    output = run(command, "the soup was bland .\n" + "soup " * 101).stdout
    rewritten, skipped = map(float, re.findall(r"(?m)^H-\d\t(\S+)", output))
    assert skipped == -math.inf < rewritten < 0
    assert set(printed(output, "P")[1].split()) == {"-inf"}


def test_the_papers_baseline_needs_no_classifier(untrained, bin_folder, tmp_path):
    flags = f"""
        {MODEL} --task style_back_translation --mle-weight 1 --no-refinement --style-noise 0
        --finetune-from-model {untrained} --lr 1e-4 --round-size 64 --max-epoch 1
    """
    train(bin_folder, tmp_path, flags)
    assert [candidate.score for candidate in Pool(tmp_path).load_round(1)] == [0] * 64


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--target-style happy", "unknown style 'happy'; choose one of: negative, positive"),
        ("", "--target-style is missing"),
        ("--target-style positive --gen-subset dev", "has no dev sentences of style 'negative'"),
        ("--target-style positive --prefix-size 2", "--prefix-size is not supported"),
    ],
)
def test_mistakes_in_generating_get_one_line(untrained, bin_folder, flags, message):
    assert message in refusal(stock_command("generate", bin_folder, untrained, flags))


def test_a_missing_stage_gets_one_line(bin_folder, tmp_path):
    flags = f"{MODEL} --task style_back_translation --classifier {tmp_path}/none.pt --round-size 8"
    assert "none.pt does not exist; train that stage" in refusal(
        train_command(bin_folder, tmp_path, flags)
    )


@pytest.mark.slow
def test_a_mismatched_dictionary_gets_one_line(untrained, bin_folder, tmp_path):
    other = shutil.copytree(bin_folder, tmp_path / "bin")
    swapped = "\n".join(reversed(read_lines(other / "dict.txt")))
    generate = stock_command("generate", other, untrained, "--target-style positive")
    (other / "dict.positive.txt").write_text(swapped)
    assert "with the same --srcdict" in refusal(generate)
    (other / "dict.negative.txt").write_text(swapped)
    assert "another dictionary" in refusal(generate)
    finetune = f"{MODEL} --task style_denoising --finetune-from-model {untrained}"
    assert "another dictionary" in refusal(train_command(other, tmp_path / "out", finetune))
