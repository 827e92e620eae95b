"""Models that the real commands train, once for all tests."""

import pytest

from fairseq_styletx.formats.corpus.examples import Example, write_examples
from tests.support.helpers import binarize, run, train
from tests.support.tiny_backbone import PAIRS, pairs_command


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
