from dataclasses import replace
from pathlib import Path

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.schedules import rounds
from fairseq_styletx.training.recipes.sedae import sedae_stages
from fairseq_styletx.training.recipes.stage import Schedule, Stage
from fairseq_styletx.training.running.stages import _resume
from fairseq_styletx.training.running.time_limit import UNTIMED_SECONDS, seconds_allowed


def job(sizes, minutes=None):
    train = {f"style{n}": ["a b"] * size for n, size in enumerate(sizes)}
    return Job(
        TrainingInput(Source(Path())).of_corpus(TextCorpus(train, train, {}, False)), 1, minutes
    )


def test_training_stages_share_the_time_left_by_their_size():
    stages = [Stage("a", [], 10, updates=1), Stage("b", [], 99), Stage("c", [], 30, updates=1)]
    assert seconds_allowed(stages, 100 + 2 * UNTIMED_SECONDS) == pytest.approx(25 * 0.93)
    assert seconds_allowed(stages, -5) == 1


def test_a_fine_tuned_stage_stops_later_by_the_clock_it_inherits():
    command = Stage("a", ["fairseq-train"], 1).command_within(900, inherited_seconds=2700)
    assert command == ["fairseq-train", "--decay-seconds", "900.0", "--stop-time-hours", "1.00000"]


@pytest.mark.parametrize(
    ("sizes", "minutes", "expected"),
    [
        ([50_000, 50_000], None, (10, 10_000)),
        ([500, 4500], None, (10, 1000)),
        ([50_000, 50_000], 2, (119, 840)),
    ],
)
def test_rounds_fit_the_corpus_and_the_time(sizes, minutes, expected):
    schedule = rounds(
        job(sizes, minutes), passes=2, most=200_000, round_size=10_000, words_per_second=200
    )
    assert (schedule.epochs, schedule.round_size) == expected


@pytest.mark.parametrize(
    ("size", "expected"), [(8000, ["16000", "6", False]), (200_000, ["226666", "6", True])]
)
def test_sedae_rewrites_each_sentence_six_times_however_large_the_corpus(size, expected):
    last = sedae_stages(job([size, size]))[-1]
    found = [*last.values_of("--round-size"), *last.values_of("--max-epoch")]
    assert [*found, "--same-sentences" in last.command] == expected


def test_a_schedule_counts_its_updates():
    assert (
        Schedule(epochs=3, round_size=100, batch_size=64, seconds=1, pairs_per_sentence=2).updates
        == 12
    )


def test_an_unfinished_teacher_can_be_given_up_but_not_swapped(tmp_path):
    plain = Manifest({"teacher": None}, ["a"], "a/best", {})
    taught = Manifest({"teacher": "x"}, ["a", "b"], "b/last", {}, teacher="t/best")
    replace(taught, finished=["a"]).save(tmp_path)
    given_up = _resume(plain, tmp_path)
    assert (given_up.checkpoint, given_up.teacher, given_up.unfinished) == ("a/best", None, [])
    given_up.save(tmp_path)
    assert _resume(plain, tmp_path) == given_up
    assert _resume(taught, tmp_path).unfinished == ["b"]
    with pytest.raises(InputError, match="started with --teacher x"):
        _resume(replace(taught, settings={"teacher": "y"}), tmp_path)
    replace(taught, finished=["a", "b"]).save(tmp_path)
    with pytest.raises(InputError, match="started with --teacher x"):
        _resume(plain, tmp_path)
