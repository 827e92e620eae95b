import pytest

from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.protocols import Candidate, Request
from fairseq_styletx.rewriters.check.rules import broken_rules
from fairseq_styletx.text.language import foreign_language
from tests.support.mistakes import MISTAKES


@pytest.mark.parametrize(("kind", "style", "source", "rewrite"), MISTAKES)
def test_a_real_mistake_is_found(kind, style, source, rewrite):
    problems = broken_rules(Request(source, style), rewrite)
    assert kind in {problem.kind for problem in problems}
    assert all(source[p.start : p.end] == p.before for p in problems)


@pytest.mark.parametrize(
    ("style", "source", "rewrite"),
    [
        ("formal", "cant do tmrw, weds ok?", "I cannot do tomorrow. Is Wednesday suitable?"),
        ("formal", "we owe them 2.5k", "We owe them 2,500."),
        ("formal", "took 3 wks n cost 40 bucks", "It took three weeks and cost $40."),
        ("formal", "wanna go 2 the park 2day", "I would like to go to the park today."),
        ("formal", "i sat in the sun, u may too", "I sat outside, and you may as well."),
        ("formal", "out till the 19th", "I am away until the 19th."),
        ("formal", "5+ yrs of it", "More than five years of it."),
        (
            "polite",
            "Fix it by Friday or we close the account.",
            "Please fix it by Friday; otherwise, we will close the account.",
        ),
        (
            "polite",
            "I've told you a million times, no.",
            "As I have said before, the answer is no.",
        ),
        ("positive", "We waited 45 minutes on Monday.", "We waited 5 minutes on Monday."),
        ("concise", "I hope you are well. Send the file by noon.", "Send the file by noon."),
    ],
)
def test_a_sound_rewrite_breaks_no_rule(style, source, rewrite):
    assert broken_rules(Request(source, style), rewrite) == []


def test_a_problem_in_the_rewrite_is_placed_at_the_words_that_it_replaced():
    found = Problem.in_rewrite("date", "well i go tmrw ok", "I am going Tuesday ok", (11, 18))
    assert (found.after, "tmrw" in found.before, "ok" in found.before) == ("Tuesday", True, False)


@pytest.mark.parametrize(
    ("source", "offer", "mended"),
    [
        ("Neighbours didnt realise", "Neighbors did not realize.", "Neighbours did not realise."),
        (r"see \citet{kingma} ok", r"See \citet{Kingma} ok", r"See \citet{kingma} ok"),
        ("it was n't bad .", "It's great, isn't it?", "it 's great , is n't it ?"),
    ],
)
def test_a_spelling_is_given_back(source, offer, mended):
    assert allowed(Request(source, "formal"), Candidate(offer)).text == mended


def test_one_quoted_word_does_not_make_a_text_foreign():
    assert foreign_language("he said مرحبا to me lol", ["en"]) is None
