import os

# Set before torch is imported: these models are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import atexit
import shutil
import tempfile

# Converted models go here, and workers inherit it.
if "HF_ASSETS_CACHE" not in os.environ:
    os.environ["HF_ASSETS_CACHE"] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ["HF_ASSETS_CACHE"])

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from fairseq_styletx.corpus.demo import write_demo_corpus
from fairseq_styletx.corpus.examples import Example, write_examples
from fairseq_styletx.text.lines import read_lines, write_lines
from tests.helpers import binarize, run, tiny_corpus, train
from tests.tiny_backbone import PAIRS, pairs_command, write_backbone

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    """Three styles and a dictionary of the letters a to p, with no sentences."""
    return tiny_corpus(tmp_path_factory.mktemp("tiny"), "abcdefghijklmnop", ["x", "y", "z"])


@pytest.fixture(scope="session")
def demo_data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    write_demo_corpus(folder)
    return folder


@pytest.fixture(scope="session")
def three_style_data(tmp_path_factory, demo_data):
    """The demo corpus, smaller and with a third style that has words of its own."""
    folder = tmp_path_factory.mktemp("three")
    for style in ("negative", "positive"):
        write_lines(folder / f"train.{style}", read_lines(demo_data / f"train.{style}")[:150])
    dishes = ["soup", "pasta", "curry", "bread", "salad", "coffee", "pizza", "cake"]
    days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
    verdicts = ["average", "passable", "ordinary", "adequate", "middling"]
    lines = [f"the {a} was {b} on {c} ." for a in dishes for b in verdicts for c in days]
    write_lines(folder / "train.so-so", lines[::2])
    return folder


@pytest.fixture(scope="session")
def tiny_data(tmp_path_factory, demo_data):
    """Enough of the demo corpus for every stage to run, though not to learn much."""
    folder = tmp_path_factory.mktemp("tiny_data")
    for name in ("train.negative", "train.positive"):
        write_lines(folder / name, read_lines(demo_data / name)[:60])
    return folder


@pytest.fixture(scope="session")
def shared(tmp_path_factory):
    """`shared(name, fill)` gives a folder that one worker has filled for all of them."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def shared(name, fill):
        folder, filled = root / f"shared_{name}", root / f"{name}.filled"
        with FileLock(root / f"{name}.lock"):
            if not filled.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                fill(folder)
                filled.touch()
        return folder

    return shared


@pytest.fixture(scope="session")
def tiny_run(shared, tiny_data):
    """A run of the default recipe, moved after training. Copy it before changing it."""

    def fill(folder):
        assert "left in all" in run(f"styletx train {tiny_data} --out {folder}/first").stderr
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
def backbone(shared):
    return shared("backbone", write_backbone)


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
