"""Models that the real commands train, once for all tests."""

import json
import shutil
from dataclasses import replace

import pytest

from fairseq_styletx.formats.corpus.examples import Example, write_examples
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.storage.check import CheckSettings
from tests.support.helpers import binarize, run, train, trained
from tests.support.tiny_backbone import PAIRS, pairs_command
from tests.support.tiny_check import check_command, write_classifier


@pytest.fixture(scope="session")
def tiny_run(shared, tiny_data):
    """A run of the default recipe, moved after training. Copy it before changing it."""

    def fill(folder):
        assert "left in all" in trained(f"styletx train {tiny_data} --out {folder}/first").stderr
        (folder / "first").rename(folder / "moved here")

    return shared("tiny_run", fill) / "moved here"


@pytest.fixture(scope="session")
def bin_folder(shared, demo_data):
    return shared("bin", lambda folder: binarize(demo_data, folder, ["negative", "positive"]))


@pytest.fixture(scope="session")
def language_model(shared, bin_folder):
    flags = """
        --task style_language_modeling --arch style_lm --criterion style_language_modeling
        --embed-dim 32 --hidden-dim 48 --lr 1e-2 --max-epoch 3
    """
    folder = shared("language_model", lambda folder: train(bin_folder, folder, flags))
    return folder / "checkpoint_best.pt"


@pytest.fixture(scope="session")
def classifier(shared, bin_folder):
    def fill(folder):
        flags = "--task style_classification --arch text_cnn --criterion style_classification"
        log = train(bin_folder, folder, f"{flags} --lr 3e-3 --max-epoch 3").stdout
        (folder / "log").write_text(log)

    return shared("classifier", fill) / "checkpoint_best.pt"


@pytest.fixture(scope="session")
def pairs_run(shared, backbone):
    """`data/`, the `checkpoint_last.pt` that knows it by heart, and its export, `model/`."""

    def fill(folder):
        examples = [Example(*pair) for pair in PAIRS]
        write_examples(folder / "data/valid.jsonl", examples)
        finished = [e._replace(source=e.target) for e in examples]
        copies = [e._replace(target=e.source, usable=False, imitate=False) for e in examples]
        write_examples(folder / "data/train.jsonl", [*examples, *finished, *copies])
        flags = "--lr 4e-3 --lr-scheduler budget_decay --max-update 80 --spoiled-share 0"
        flags += " --save-interval 80 --validate-interval 80 --required-batch-size-multiple 1"
        # Tests expect the same model of every kind of CPU.
        flags += " --precision full"
        run(pairs_command(folder / "data", backbone, folder, flags))
        run(f"styletx export {folder}/checkpoint_last.pt --out {folder}/model")

    return shared("pairs_run", fill)


@pytest.fixture(scope="session")
def check_run(shared, backbone):
    """A `check/` that knows a few verdicts by heart, and a `lenient/` one of rules alone."""

    def fill(folder):
        rows = [
            {
                "style": "positive",
                "source": PAIRS[0][0],
                "rewrite": rewrite,
                "verdict": verdict,
                "rewrite_words": words,
            }
            for rewrite, verdict, words in [
                ("The soup was hot.", "usable", []),
                ("The soup was cold.", "leftover", ["cold"]),
                ("The room was hot.", "name", ["room"]),
            ]
        ]
        for split in ("train", "valid"):
            write_lines(folder / f"{split}.jsonl", map(json.dumps, rows * 2))
        flags = (
            "--styles positive --lr 5e-3 --max-update 40 --save-interval 40 --validate-interval 40"
        )
        run(check_command(folder, write_classifier(folder / "classifier", backbone), folder, flags))
        run(f"styletx export {folder}/checkpoint_last.pt --out {folder}/check")
        lenient = shutil.copytree(folder / "check", folder / "lenient")
        # 1 / (1 + e ** -2) is 0.881.
        chances = {"usable": {"intercept": 2}, "harmful": {"intercept": -9}}
        replace(CheckSettings.load(lenient), styles=[], **chances).save(lenient)

    return shared("check_run", fill)


@pytest.fixture(scope="session", autouse=True)
def lenient_check(check_run):
    """The real one would be a download of gigabytes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STYLETX_CHECK", str(check_run / "lenient"))
        yield
