"""Good, weak or failed; and what is flagged before a run starts."""

import json
import shutil
from dataclasses import replace
from types import SimpleNamespace

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.pipeline.protocols import StyleVerdict
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.running.time_limit import too_short
from fairseq_styletx.training.validation import easing as tuning
from fairseq_styletx.training.validation.own_judge import is_sound
from fairseq_styletx.training.validation.scores import DirectionScores, corpus_bleu
from fairseq_styletx.training.validation.verdict import RunVerdict, of_judge, of_rewrites
from tests.support.paths import FIRST_FORMAT_RUN

UNPAIRED = DirectionScores("a", "b", [""] * 50, 60, 5, accuracy_before=10, accuracy=80)
PAIRED = DirectionScores("a", "b", [""] * 50, 60, 5, reference_bleu=60, copy_bleu=50)


def verdict(*directions):
    return RunVerdict(of_rewrites(directions, {"a": 90, "b": 90}, "do this"))


@pytest.mark.parametrize(
    ("scores", "grade", "cause"),
    [
        (UNPAIRED, "good", ""),
        (PAIRED, "good", ""),
        (replace(UNPAIRED, unchanged=45), "weak", "often copy: 45% are unchanged; do this"),
        (replace(UNPAIRED, unchanged=81), "failed", "mostly copy: 81%"),
        (replace(UNPAIRED, accuracy=49), "weak", "seldom reach the style: 49%"),
        (replace(UNPAIRED, accuracy=21), "failed", "seldom reach the style: 21%"),
        (replace(UNPAIRED, self_bleu=4), "failed", "keep little"),
        (replace(PAIRED, reference_bleu=52), "weak", "hardly nearer the references"),
        (replace(PAIRED, reference_bleu=50), "failed", "no nearer the references"),
        (replace(PAIRED, results=[""] * 9), "weak", "9 validation texts are too few"),
    ],
)
def test_rewrites_get_a_grade_and_a_cause(scores, grade, cause):
    found = verdict(scores)
    assert found.grade == grade
    assert [cause in str(finding) for finding in found.findings] == [True] * bool(cause)
    assert bool(found.failure) == (grade == "failed")


def test_a_model_that_works_in_one_direction_is_weak():
    assert verdict(UNPAIRED, replace(UNPAIRED, unchanged=100)).grade == "weak"


@pytest.mark.parametrize(
    ("accuracies", "grade"),
    [([100, 10], "failed"), ([65, 65], "weak"), ([72, 72], "good"), ([65, 65, 65], "good")],
)
def test_a_classifier_is_held_against_guessing(accuracies, grade):
    assert RunVerdict(list(of_judge(dict(enumerate(accuracies))))).grade == grade


def test_bleu_takes_the_best_of_a_texts_references():
    assert corpus_bleu(["a b c d."], [["x", "a b c d ."]]) == pytest.approx(100)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [(str.istitle, True), (lambda text: True, False), (lambda text: False, False)],
)
def test_a_judge_must_know_both_sides(rule, expected):
    class Judge:
        def verdicts(self, attempts):
            return [StyleVerdict("x" if rule(r.text) else None, 0.5) for r, _ in attempts]

    assert is_sound(Judge(), "x", [Example(text, text.title(), "x") for text in "abcd"]) == expected


@pytest.mark.parametrize(
    ("by_wording", "real", "measured", "expected"),
    [
        # Accuracy and BLEU against the source, at 1, 0.5, 0.25 and 0.125 of the push.
        (True, 90, [(99, 50), (90, 55), (82, 60), (80, 65)], {"b": 0.25}),
        (False, 90, [(99, 50), (90, 55), (82, 60), (80, 65)], {"b": 0.5}),
        (True, 90, [(99, 50), (70, 55), (99, 60), (99, 65)], {}),
        (True, 90, [(99, 50), (99, 50.1), (99, 50.2), (99, 50.3)], {}),
        (True, 80, [(99, 50), (99, 55), (99, 60), (99, 65)], {}),
    ],
)
def test_the_push_is_eased_while_the_style_holds(monkeypatch, by_wording, real, measured, expected):
    def score(card, into):
        accuracy, overlap = measured[[1, 0.5, 0.25, 0.125].index(card.easing[into])]
        return [replace(UNPAIRED, accuracy=accuracy, self_bleu=overlap)]

    monkeypatch.setattr(tuning, "StyleTransfer", lambda backend, card: card)
    judge = SimpleNamespace(accuracy={"b": real}, score=score)
    assert tuning.choose_easing(None, judge, by_wording) == expected


def test_a_cards_easing_is_a_lower_strength_for_that_style(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")
    Card(easing={"positive": 0.25}).save(folder)

    def scores(model, style, source, strength):
        result = StyleTransfer.load(model).transfer(
            "The soup was stale, but lovely.", style, source=source, strength=strength, nbest=3
        )
        return [rewrite.score for rewrite in result.sentences[0].rewrites]

    # The push grows with the square of the strength.
    up, down = ("positive", "negative"), ("negative", "positive")
    assert scores(folder, *up, 0.5) == pytest.approx(scores(FIRST_FORMAT_RUN, *up, 0.25))
    assert scores(folder, *up, 0.5) != pytest.approx(scores(FIRST_FORMAT_RUN, *up, 0.5))
    assert scores(folder, *down, 0.5) == pytest.approx(scores(FIRST_FORMAT_RUN, *down, 0.5))


def test_a_time_limit_is_too_short_if_a_stage_would_starve():
    stages = [Stage("learning", [], seconds=1000, updates=1000)]
    # Two minutes leave (110 - 8) * 0.93 seconds.
    assert too_short(stages, 2).endswith("learning would get about 95 updates; give 3 or more")
    assert too_short(stages, 3) is too_short(stages, None) is None
    assert too_short([Stage("brief", [], seconds=5, updates=5)], 1) is None


def test_a_run_of_the_first_format_has_no_verdict_and_is_saved_whole(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run")
    before = json.loads((folder / "run.json").read_bytes())
    Manifest.load(folder).save(folder)
    after = json.loads((folder / "run.json").read_bytes())
    assert before["format_version"] == 1
    assert after == before | {"format_version": 2, "verdict": {}}
