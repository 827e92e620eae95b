from types import SimpleNamespace

import pytest

from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.pipeline.results import Result
from fairseq_styletx.storage.adapter import DEFAULT_BACKBONE
from fairseq_styletx.training.hardware import Hardware
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.backbone import choose_backbone
from fairseq_styletx.training.validation.baseline import compare
from fairseq_styletx.training.validation.scores import DirectionScores

ROOMY, GPU = Hardware(gigabytes=32), Hardware(True, gigabytes=80)


def job(hardware=ROOMY, texts=(), writer=None, **fields):
    data = SimpleNamespace(texts=texts, given=SimpleNamespace(writer=writer, start=None))
    return Job(data, hardware=hardware, **fields)


@pytest.mark.parametrize(
    ("given", "is_large", "reason"),
    [
        (job(), True, "it learns most from a pair"),
        (job(GPU, ["a"], minutes=5), True, "it learns most from a pair"),
        (job(minutes=19), False, "needs 20 --minutes"),
        (job(Hardware(gigabytes=8)), False, "needs 16 GB, and the machine has 8"),
        (job(Hardware(False, 3, 32)), False, "needs 48 GB"),
        (job(texts=["a"]), False, "unpaired texts"),
        (job(GPU, writer="any"), False, "faster than the one that writes"),
    ],
)
def test_the_backbone_is_chosen_and_the_reason_given(given, is_large, reason):
    found = choose_backbone(given)
    assert found.is_large == ("granite" in found.name) == is_large
    assert reason in found.reason


def test_a_run_that_has_begun_keeps_its_backbone():
    assert choose_backbone(job(earlier_backbone=DEFAULT_BACKBONE)).name == DEFAULT_BACKBONE


@pytest.mark.parametrize(("untrained", "gained"), [("it is very good indeed", False), ("no", True)])
def test_training_is_held_against_the_untrained_model_on_the_same_texts(untrained, gained):
    pairs = [Example(f"text {n}", "it is very good indeed", "b", own_style="a") for n in range(30)]
    results = [Result(pair.target) for pair in pairs]
    for result, pair in zip(results, pairs, strict=True):
        result.source = pair.source
    ready = SimpleNamespace(transfer=lambda texts, to, examples, check: [untrained] * len(texts))
    found = compare(ready, DirectionScores("a", "b", results, 0, 0), pairs, pairs, deadline=0)
    assert (found.shown, found.texts, round(found.trained_bleu)) == (20, 20, 100)
    assert ["training gained nothing" in str(f) for f in found.findings] == [True] * (not gained)
