"""fairseq-train's own flags for averaging, precision and several processes."""

import math
import pickle
import re
import shlex
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from fairseq.optim import AMPOptimizer, FP16Optimizer
from torch import distributed

from fairseq_styletx import InputError
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.datasets import PairDataset, RealPairs
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.models.optim import budget_decay
from fairseq_styletx.models.optim.two_rate_adam import TwoRateAdam, TwoRateAdamConfig
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig
from tests.support.helpers import logged, train, train_command, trained
from tests.support.paths import FIRST_FORMAT_RUN
from tests.support.tiny_models import tiny_wst

BIN = FIRST_FORMAT_RUN / "bin"
SIZES = "--embed-dim 8 --hidden-dim 8 --round-size 16 --lr 1e-2"
EDITOR = f"--task style_denoising --arch editor --criterion sedae --mle-weight 1 {SIZES}"


@pytest.mark.slow
def test_an_average_of_the_weights_is_kept_from_a_model_that_had_none(tmp_path):
    train(BIN, tmp_path / "first", f"{EDITOR} --max-epoch 1")
    start = f"--finetune-from-model {tmp_path}/first/checkpoint_last.pt"
    train(BIN, tmp_path / "second", f"{EDITOR} {start} --max-epoch 1 --store-ema --ema-decay 0.75")
    first, second = (
        read_checkpoint(tmp_path / n / "checkpoint_last.pt") for n in ("first", "second")
    )
    assert not first["model"]["output_bias"].equal(second["model"]["output_bias"])
    expected = {
        name: 0.75 * first["model"][name] + 0.25 * value if value.is_floating_point() else value
        for name, value in second["model"].items()
    }
    torch.testing.assert_close(dict(second["extra_state"]["ema"]), expected)


@pytest.mark.slow
@pytest.mark.parametrize(
    "flags",
    [
        "--task edit_back_translation --arch editor --criterion relevance_reconstruction",
        "--task style_back_translation --arch sedae --criterion sedae",
        "--task wst_transfer --arch wst --style-component --criterion wst --new-lr-factor 5",
    ],
)
def test_each_rewriter_trains_and_validates_in_half_precision(tmp_path, flags):
    """fairseq flattens gradients only on a GPU."""
    helpers = ""
    for name in ("classifier", "language_model"):
        # Relevance is stored beside the classifier.
        shutil.copy(FIRST_FORMAT_RUN / name / "checkpoint_best.pt", tmp_path / f"{name}.pt")
        helpers += f" --{name.replace('_', '-')} {tmp_path}/{name}.pt"
    half = "--optimizer two_rate_adam --fp16 --fp16-no-flatten-grads --fp16-init-scale 1"
    log = train(BIN, tmp_path, f"{flags} {SIZES} {helpers} {half} --max-epoch 1").stdout
    assert float(logged(log, "train")[0]["train_loss_scale"]) == 1
    assert 0 < float(logged(log, "valid")[0]["valid_loss"]) < math.inf


def test_half_precisions_copies_of_the_parameters_keep_their_two_rates(corpus):
    model = tiny_wst(corpus).half()
    copies = FP16Optimizer.build_fp32_params(None, list(model.parameters()), flatten=False)
    optimizer = TwoRateAdam(TwoRateAdamConfig(new_lr_factor=4.0, lr=[0.5]), copies)
    new = optimizer.param_groups[1]
    assert (new["lr"], len(new["params"])) == (2, len(list(model.style_component.parameters())))
    with pytest.raises(InputError, match="needs --fp16-no-flatten-grads"):
        _ = optimizer.supports_flat_params
    assert TwoRateAdam(TwoRateAdamConfig(lr=[0.5]), copies).supports_flat_params


def test_amp_is_not_overridden(corpus, monkeypatch):
    # The CPU's autocast stands in for the one that fairseq starts on a GPU.
    monkeypatch.setattr(
        torch.cuda.amp, "autocast", lambda enabled: torch.autocast("cpu", torch.half, enabled)
    )
    optimizer = AMPOptimizer.__new__(AMPOptimizer)
    optimizer.backward = lambda loss: None

    def product_under(precision):
        task = StyleTask(StyleTaskConfig(data=str(corpus.folder), precision=precision))
        sample = {"target": torch.ones(2, 2)}

        def criterion(model, sample):
            return sample["target"] @ sample["target"], 1, {}

        return task.train_step(sample, tiny_wst(corpus), criterion, optimizer, 0)[0]

    assert product_under("auto").dtype == torch.half
    with pytest.raises(InputError, match="--precision mixed contradicts --amp"):
        product_under("mixed")


def test_every_process_takes_its_rate_from_the_first_ones_clock(corpus, monkeypatch):
    def receive(values, src):
        values[:] = [{0: 75.0}[src]]

    monkeypatch.setattr(distributed, "is_initialized", lambda: True)
    monkeypatch.setattr(distributed, "broadcast_object_list", receive)
    optimizer = TwoRateAdam(TwoRateAdamConfig(lr=[1.0]), tiny_wst(corpus).parameters())
    schedule = budget_decay.BudgetDecay(SimpleNamespace(decay_seconds=100, max_update=0), optimizer)
    assert schedule.step_update(1) == 0.5


@pytest.mark.slow
@pytest.mark.parametrize("recipe", ["edit", "sedae", "wst"])
def test_each_recipe_trains_in_two_processes_that_agree_against_the_clock(
    tiny_data, tmp_path, recipe
):
    trained(f"styletx train {tiny_data} --out {tmp_path} --recipe {recipe} --workers 2 --minutes 1")
    manifest = Manifest.load_finished(tmp_path)
    assert list(manifest.seconds_allowed)[-1] == manifest.stages[-1]
    for stage in manifest.seconds_allowed:
        log = (tmp_path / "logs" / f"{stage}.log").read_text()
        digests = re.findall(r"each rank's weights: (\w+) (\w+)", log)
        assert digests
        assert all(first == second for first, second in digests)


def test_a_dataset_of_subwords_survives_pickling():
    split = Corpus(BIN).split("train")
    dataset = PairDataset(RealPairs(split, split.trainable))
    batch = dataset.collater([0, 300])
    torch.testing.assert_close(pickle.loads(pickle.dumps(dataset)).collater([0, 300]), batch)


@pytest.mark.slow
def test_training_loads_data_in_a_spawned_process_as_on_macos_and_windows(tmp_path):
    script = (
        "import multiprocessing; multiprocessing.set_start_method('spawn'); "
        "from fairseq_cli.train import cli_main; cli_main()"
    )
    _, *flags = shlex.split(train_command(BIN, tmp_path, f"{EDITOR} --max-epoch 1 --num-workers 1"))
    result = subprocess.run([sys.executable, "-c", script, *flags], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert len(logged(result.stdout, "valid")) == 1
