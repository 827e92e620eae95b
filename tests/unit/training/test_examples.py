"""The noise and the counts that a pretrained rewriter is taught with, and how they steer it."""

import math
from random import Random

import pytest
from tokenizers import Tokenizer

from fairseq_styletx.data.noise.phrases import PhraseNoise, telling_phrases, word_relevance
from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Request
from fairseq_styletx.rewriters.pretrained.steering import Steerer
from fairseq_styletx.storage.steering import Steering, load_steering
from fairseq_styletx.tasks.parts.rounds import turn_of
from fairseq_styletx.training.examples.counting import steering_of_pairs, steering_of_texts
from fairseq_styletx.training.examples.from_noise import noised_pairs
from fairseq_styletx.training.examples.language import language_warning
from tests.support.aligned_texts import ROWS
from tests.support.helpers import STYLE_WORDS, share_transferred


@pytest.fixture(scope="module")
def noise(demo_data):
    styles = "negative", "positive"
    return PhraseNoise({s: read_lines(demo_data / f"train.{s}")[:1000] for s in styles}, True)


def test_a_word_has_its_weight_and_half_its_pairs():
    weights = {"not": 1.0, "good": -2.0, "not good": 6.0}
    assert word_relevance(["is", "not", "good"], weights) == [0, 4, 1]


def test_a_phrase_is_a_run_of_relevant_words_around_a_telling_one():
    assert telling_phrases([0.5, 0, 0.4, 1, 0.3, 2], threshold=1) == [(2, 4), (5, 6)]


def test_noise_swaps_every_opinion_and_little_else(noise):
    pairs = noised_pairs(noise, [("negative", "positive")], Random(0))
    assert len(pairs) > 400
    assert {pair.target for pair in pairs} <= set(noise.sentences["positive"])
    sources, targets = ([pair[side] for pair in pairs] for side in (0, 1))
    assert not any(STYLE_WORDS["positive"] & set(source.split()) for source in sources)
    assert share_transferred(targets, sources, "negative") > 0.6


def test_a_style_that_only_lacks_words_gets_them_where_the_other_has_them():
    things = [f"{a}{b}" for a in "bcdfgh" for b in ("ox", "ag", "ug", "ip", "et")]
    plain = [f"Move the {thing} now." for thing in things]
    rude = [f"Move the damn {thing} now." for thing in things]
    sentences = {"plain": plain, "rude": rude}
    noised = PhraseNoise(sentences, by_meaning=False)("plain", 3, "rude", Random(0))
    assert noised.text.startswith("Move the damn ") and noised.text.endswith(" now.")


def test_only_a_styles_opposite_words_are_marked(noise):
    marked = set(steering_of_texts(noise, "positive").words)
    assert {"rude", "bland", "awful"} <= marked <= STYLE_WORDS["negative"]


def test_pairs_mark_the_words_that_go():
    pairs = [Example(f"damn {thing}", thing, "x") for thing in ("cat", "dog", "cow")]
    pairs += [Example("big cat", target, "x") for target in ("big cat", "cat", "a big cat", "BIG")]
    # damn goes in 3 of 3. Of the 8 words, 3 go, and big and cat by a quarter each.
    assert steering_of_pairs(pairs) == Steering(
        round(2 * math.log(5.3 / 3.7), 2), {"damn": round(2 * math.log(3.2 / 0.8), 2)}
    )


def test_a_style_that_adds_words_has_cheap_edits():
    def edit_cost(target):
        return steering_of_pairs([Example("we sail at dawn", target, "x")]).edit_cost

    assert edit_cost("arr, we sail at dawn, me hearties") == round(2 * math.log(4.8 / 3.2), 2)
    assert edit_cost("arr arrr ahoy, we sail at dawn, me hearties") == 0


def test_a_marked_word_costs_its_first_token_unless_it_is_kept(backbone):
    prompts = Prompts(Tokenizer.from_file(str(backbone / "tokenizer.json")), None, "<end>")
    steerer = Steerer({"x": Steering(0.5, {"soup": 3.0, "cold": 1.0})}, push=2)
    request = Request("The soup was cold.", "x", kept=[(13, 17)])
    assert steerer.token_costs(request, prompts) == {prompts.tokens(" soup")[0]: 6.0}
    assert steerer([Attempt(request, Candidate("The SOUP was hot."))]) == {
        "marked": [-6.0],
        "edit_cost": [-0.5],
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format_version": 2}', "newer"),
        ('{"format_version": 1, "styles": {"x": {"words": {"a": NaN}}}}', "damaged"),
        ("[]", "damaged"),
    ],
)
def test_bad_steering_is_refused(tmp_path, content, message):
    (tmp_path / "steering.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_steering(tmp_path)


def test_each_item_has_a_turn_before_any_has_two():
    turns = [item for epoch in range(1, 6) for item in turn_of(range(10), 4, epoch, seed=1)]
    assert sorted(turns[:10]) == sorted(turns[10:]) == list(range(10))


def test_a_backbone_is_asked_whether_it_knows_the_language(backbone, tmp_path):
    english = [polite for _, polite in ROWS]
    german = ["Bitte schicken Sie mir den Bericht bis morgen früh, wenn es möglich ist."]
    (tmp_path / "README.md").write_text("---\nlanguage:\n- en\n---\n")
    assert language_warning(str(tmp_path), "", english) is None
    assert "'de' (its card lists only en); give --backbone" in language_warning(
        str(tmp_path), "", german
    )
    assert "--recipe edit" in language_warning(str(backbone), "", german)
    assert language_warning(str(backbone), "", ["The soup was cold."] * 9) is None
