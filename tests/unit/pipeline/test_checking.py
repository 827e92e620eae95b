"""Holding back, trying again and the statuses, with a check that goes by a table."""

import pytest

from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.problems import Assessment, Problem
from fairseq_styletx.pipeline.protocols import Candidate, StyleVerdict
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.pipeline.results import SentenceResult

# Below 0.3 a rewrite fails.
CHANCES = {"Good.": 0.9, "Fair.": 0.5, "Bad.": 0.2, "Worse.": 0.1, "so rude.": 0.25, "Fine.": 0.8}


class TableCheck:
    def __init__(self):
        self.seen = []

    def __call__(self, attempts):
        self.seen += [candidate.text for _, candidate in attempts]
        return [
            Assessment([Problem.in_source("lost", r.text, (3, 7))] * (chance < 0.3), chance, 0.9)
            for r, c in attempts
            if (chance := CHANCES.get(c.text, 0.05))
        ]


def offering(text):
    by_source = text.get if isinstance(text, dict) else lambda source: text or source
    return lambda requests, rankings=(): [[by_source(request.text)] for request in requests]


def rewrite(text, *offers, judge=None, **options):
    first, *others = map(offering, offers)
    options, check = RewriteOptions(**{"check": True} | options), TableCheck()
    pipeline = Pipeline(Reranker([first], [], {}), judge, options, Reader(50))
    return pipeline.checked(check, others).rewrite([text], "polite")[0], check.seen


@pytest.mark.parametrize(
    ("offers", "text", "status", "tried"),
    [
        (["Good.", "Fair."], "Good.", "rewritten", 1),
        (["Bad.", "Good.", "Fair."], "Good.", "rewritten", 2),
        (["Fair.", "Bad.", "Fair."], "Fair.", "rewritten", 2),
        (["Worse.", "Bad.", None], "so rude.", "unsure", 2),
        ([None, None], "so rude.", "not_moved", 0),
    ],
)
def test_others_are_tried_until_one_is_good(offers, text, status, tried):
    result, seen = rewrite("so rude.", *offers)
    assert (result, result.status, len(seen)) == (text, status, tried)


def test_what_is_held_back_is_on_record_with_its_problems():
    fields = rewrite("Fine.\n\nso\n  rude.", {"Fine.": "Fine.", "so rude.": "Bad."})[0].as_dict()
    assert (fields["status"], fields["edits"], fields["held_back"]) == ("unsure", [], ["Bad."])
    assert fields["problems"] == [
        {"kind": "lost", "start": 12, "end": 16, "before": "rude", "after": ""}
    ]
    assert [SentenceResult.from_dict(s).as_dict() for s in fields["sentences"]] == fields[
        "sentences"
    ]


def test_without_the_check_the_best_attempt_is_delivered():
    result, _ = rewrite("so rude.", "Worse.", "Bad.", check=False)
    assert (result, result.status) == ("Bad.", "rewritten")


def test_confidence_is_each_passages_and_a_texts_is_the_lowest():
    result, _ = rewrite("Fine!\n\nso rude.", {"Fine!": "Fine.", "so rude.": "Fair."})
    assert [s.rewrites[0].confidence for s in result.sentences] == [0.8, 0.5]
    assert (result, result.status, result.confidence) == ("Fine.\n\nFair.", "rewritten", 0.5)
    assert rewrite("so rude.", "Fair.", min_confidence=0.6)[0].status == "unsure"


class Trusting:
    def verdicts(self, attempts):
        return [StyleVerdict(request.style, 0.9) for request, _ in attempts]

    def are_neutral(self, requests):
        return ["rude" not in request.text for request in requests]


def test_a_text_with_a_word_against_the_style_does_not_have_it_already():
    statuses = [
        rewrite(text, "Good.", judge=Trusting())[0].status for text in ("so rude.", "Fine.")
    ]
    assert statuses == ["rewritten", "already_in_style"]


def test_a_name_alone_is_left_alone():
    assert rewrite("Maria Lopez", "Good.")[0].status == "skipped"


def test_a_copy_that_its_model_vouches_for_ends_the_search():
    copy = Candidate("Fine.", verdict=StyleVerdict("polite", None))
    result, seen = rewrite("Fine.", copy, "Good.")
    assert (result, result.status, seen) == ("Fine.", "already_in_style", [])
