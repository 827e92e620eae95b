"""What only a GPU can check. `scripts/gpu_report.sh` rehearses the quick ones on a CPU."""

import os

import pytest
import torch

from fairseq_styletx import StyleTransfer
from fairseq_styletx.data.datasets import pad_sentences, shift_right
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.devices import autocast, best_device
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.rewriters.small.generation.generator import Generator
from tests.support.helpers import run, share_transferred
from tests.support.tiny_models import REWRITERS

SOURCES = [[4, 5, 6], [7, 8, 19, 10, 3]]
needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU")
needs_gpu_or_rehearsal = pytest.mark.skipif(
    not (torch.cuda.is_available() or os.environ.get("STYLETX_REHEARSE")), reason="no GPU"
)


@pytest.fixture(autouse=True)
def lenient_check():
    """In place of the one that is trained for all tests, which a small model has no use for."""


def train_and_rewrite(model, precision="full"):
    source = pad_sentences(SOURCES, model.device)
    with autocast(precision, model.device):
        shortlist = Shortlist.sampled(model.vocabulary_size, 6, source)
        decoded = model(source, shift_right(source), source.new_tensor([0, 1]), shortlist=shortlist)
        loss = -shortlist.pick(decoded.log_probs, source).sum()
    loss.backward()
    model.precision = precision
    generator = Generator(model, 3, 8, merge_after=2)
    assert all(best.log_prob < 0 for best, *_ in generator.rewrite(SOURCES, [0, 1]))
    return [hypothesis.log_prob for hypothesis, _ in generator.force(SOURCES, SOURCES, [0, 1])]


@needs_gpu_or_rehearsal
@pytest.mark.parametrize("name", REWRITERS)
def test_a_gpu_scores_as_the_cpu_does(corpus, name):
    model = REWRITERS[name](corpus).train()
    model.dropout.p = 0
    expected = train_and_rewrite(model)
    assert train_and_rewrite(model.to(best_device())) == pytest.approx(expected, rel=0.01)


@needs_gpu_or_rehearsal
def test_a_pretrained_rewriter_and_a_check_learn_on_a_gpu(pairs_run, check_run, monkeypatch):
    monkeypatch.setenv("STYLETX_CHECK", str(check_run / "check"))
    model = StyleTransfer.load(pairs_run / "model", backend="torch")
    assert model.transfer("The soup was cold.", "positive").text == "The soup was hot."
    checked = [
        model.check("The soup was cold.", rewrite, "positive")
        for rewrite in ("The soup was hot.", "The room was hot.")
    ]
    assert [result.passed for result in checked] == [True, False]


@needs_gpu
@pytest.mark.parametrize("recipe", ["edit", "sedae", "wst"])
def test_each_recipe_trains_and_rewrites_on_a_gpu(demo_data, tmp_path, recipe):
    run(f"styletx train {demo_data} --out {tmp_path} --recipe {recipe}")
    sources = read_lines(demo_data / "test.negative")
    outputs = StyleTransfer.load(tmp_path).transfer(sources, "positive")
    assert share_transferred(sources, outputs, "positive") >= 0.8
