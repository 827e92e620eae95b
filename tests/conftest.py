import os

# Set before torch is imported: these models are too small to gain from threads.
os.environ.setdefault("OMP_NUM_THREADS", "1")

import atexit
import shutil
import sys
import tempfile

# Converted models go here, and workers inherit it.
if "HF_ASSETS_CACHE" not in os.environ:
    os.environ["HF_ASSETS_CACHE"] = tempfile.mkdtemp()
    atexit.register(shutil.rmtree, os.environ["HF_ASSETS_CACHE"])

import pytest
from filelock import FileLock
from hypothesis import settings

from fairseq_styletx.formats.corpus.demo import write_demo_corpus
from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import tiny_corpus
from tests.support.tiny_backbone import write_backbone

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def seed():
    if torch := sys.modules.get("torch"):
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
def backbone(shared):
    return shared("backbone", write_backbone)
