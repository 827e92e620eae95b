"""The pipeline over proposers and scorers that know only text."""

import json
import subprocess
import sys

import pytest

from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Request
from fairseq_styletx.pipeline.reranking import Reranker, Step
from tests.support.paths import ROOT
from tests.support.word_swaps import count_words, swap_words, swapping_pipeline


def rewrite(pipeline, text):
    [result] = pipeline.rewrite([text], "positive")
    return result


def test_a_proposer_goes_through_the_whole_pipeline_without_torch():
    code = """
import json, sys
from tests.support.word_swaps import swapping_pipeline
pipeline = swapping_pipeline({"cheer": 1, "length": -0.25}, keep=["slow roast"], nbest=2)
text = "The soup was cold. 😕  A rude, slow waiter!\\nWe had the slow roast."
[result] = pipeline.rewrite([text], "positive")
print(json.dumps([result.as_dict(), sorted({"torch", "fairseq"} & sys.modules.keys())]))
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT)
    result, imported = json.loads(output)
    assert imported == []
    assert result["text"] == (
        "The soup was piping hot. 😕  A kind, quick waiter!\nWe had the slow roast."
    )
    assert [tuple(edit.values()) for edit in result["edits"]] == [
        (13, 17, "cold", "piping hot"),
        (24, 28, "rude", "kind"),
        (30, 34, "slow", "quick"),
    ]
    assert [
        (sentence["start"], sentence["status"], [r["score"] for r in sentence["rewrites"]])
        for sentence in result["sentences"]
    ] == [
        (0, "rewritten", [2 - 5 / 4, 1 - 4 / 4]),
        (19, "rewritten", [3 - 4 / 4, 2 - 4 / 4]),
        (43, "not_moved", [0 - 5 / 4]),
    ]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ({"cheer": 1}, "piping hot tea"),
        ({"cheer": 1, "length": -2}, "warm tea"),
        ({"cheer": -1}, "cold tea"),
    ],
)
def test_the_weights_choose_the_winner(weights, expected):
    assert rewrite(swapping_pipeline(weights), "cold tea") == expected


def test_a_candidate_keeps_every_feature_by_name_whether_weighted_or_not():
    def propose(requests):
        return [[Candidate("kind staff", {"hunch": 0.5})] for _ in requests]

    ranker = Reranker([propose, swap_words], [Step(count_words)], {"cheer": 3, "hunch": 2})
    [sentence] = rewrite(Pipeline(ranker, options=RewriteOptions(nbest=9)), "rude staff").sentences
    assert [(r.text, r.features, r.score) for r in sentence.rewrites] == [
        ("kind staff", {"hunch": 0.5, "cheer": 2, "length": 2}, 7),
        ("rude staff", {"cheer": 0, "length": 2}, 0),
    ]


def test_a_candidate_that_is_mended_loses_the_features_of_its_old_text():
    def propose(requests):
        return [[Candidate("kind, quick staff", {"hunch": 9})] for _ in requests]

    pipeline = Pipeline(
        Reranker([propose], [Step(count_words)], {}), options=RewriteOptions(keep=["slow"])
    )
    [mended] = rewrite(pipeline, "rude, slow staff").sentences[0].rewrites
    assert (mended.text, mended.features) == ("kind, slow staff", {"cheer": 2, "length": 3})


def test_a_costly_scorer_sees_only_the_finalists():
    def dislike_hot(attempts):
        seen.extend(candidate.text for _, candidate in attempts)
        return {"burns": [-5 * ("hot" in candidate.text) for _, candidate in attempts]}

    seen, steps = [], [Step(count_words), Step(dislike_hot, finalists=2)]
    ranker = Reranker([swap_words], steps, {"cheer": 1, "burns": 1})
    [ranking] = ranker.rank([Request("cold tea", "positive")])
    assert seen == ["piping hot tea", "warm tea"]
    assert [(c.text, c.score) for c in ranking] == [("warm tea", 1), ("piping hot tea", -3)]


def test_without_a_candidate_the_source_comes_back_unscored():
    ranker = Reranker([lambda requests: [[] for _ in requests]], [Step(count_words)], {})
    result = rewrite(Pipeline(ranker), "cold tea")
    assert (result, result.status, result.edits) == ("cold tea", "not_moved", [])
    assert result.sentences[0].rewrites[0].score is None


def test_a_lazy_scorer_sees_the_runner_up_only_if_the_leader_falls_behind_it():
    gains, penalties, seen = {"a": 3, "b": 2, "c": 3, "d": 2}, {"a": -0.5, "c": -2, "d": -0.5}, []

    def gain(attempts):
        return {"gain": [gains[candidate.text] for _, candidate in attempts]}

    def penalty(attempts):
        seen.extend(candidate.text for _, candidate in attempts)
        return {"penalty": [penalties[candidate.text] for _, candidate in attempts]}

    steps = [Step(gain), Step(penalty, 2, lazy=True)]
    ranker = Reranker([lambda _: ["ba", "cd"]], steps, {"gain": 1, "penalty": 1})
    rankings = ranker.rank([Request("x", "any"), Request("y", "any")])
    assert [[(c.text, c.score) for c in ranking] for ranking in rankings] == [
        [("a", 2.5)],
        [("d", 1.5), ("c", 1)],
    ]
    assert seen == ["a", "c", "d"]
