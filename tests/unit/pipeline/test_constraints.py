"""Whatever a model proposes, a text keeps its protected spans, its layout and its sentences."""

import re
from collections import Counter
from random import Random

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.cleaning import training_sentences
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.text.edits import apply_edits


def rewritten(text, propose, keep=(), style="positive"):
    """By a model that takes passages, and proposes what `propose` makes of each."""
    ranker = Reranker([lambda requests: [propose(request.text) for request in requests]], [], {})
    [result] = Pipeline(ranker, None, RewriteOptions(keep=keep), Reader(50)).rewrite([text], style)
    return result


@pytest.fixture(scope="module")
def small():
    return StyleTransfer.load("small")


@pytest.mark.parametrize(
    ("source", "proposal"),
    [
        ("Awful. 1/5, 2 stars, 40 mins 😡", "Lovely. 5/5, 5 stars, 2 mins 😍"),
        ("u owe me 40 bucks", "You owe me $40."),
        ("The food was bad. The staff was rude.", "The food was good and the staff was kind."),
        ("The food was bad. The staff was rude.", "Great meal, lovely service."),
        ("Awful flight, @SkyJet #fail", "Lovely flight, @SkyJet #fail"),
        ("Hey. Send it now.", "Hello, please send it now."),
        ("bad food, rude staff. never again", "Bad food. Rude staff. Never again."),
        ("Bad. Bad.", "Good, good."),
        ("Bad (again) :(", "Good, again :))"),
        ("Send {file} by 3pm.", "Could you please let me have {file} by 3pm?"),
        ("The Food Was Awful", "The food was not satisfactory."),
    ],
)
def test_free_rewording_passes(source, proposal):
    assert rewritten(source, lambda _: [proposal]) == proposal


@pytest.mark.parametrize(
    ("source", "proposal", "expected"),
    [
        ("Bad value at $89.", "Good value at $98.", "Good value at $89."),
        ("u owe me $40 now", "You owe me 40 dollars now.", "You owe me $40 now."),
        ("call me at 3pm pls", "Call me at 3 p.m. please", "Call me at 3pm please"),
        ("open til 4pm", "We are open until 4 p.m.", "We are open until 4pm."),
        ("It costs $1,200.", "its 1200 bucks", "its $1,200"),
        ("The ${poor} tea was bad.", "The ${great} tea was good.", "The ${poor} tea was good."),
        ("It was <b>so</b> very bad.", "It was so very good.", "It was <b>so</b> very good."),
        ("The 寿司 was bad.", "The sushi was good.", "The 寿司 was good."),
        ("The Food Was Awful", "The Food Was great", "The Food Was Great"),
        ("菜很难吃。", "菜很 好吃。", "菜很好吃。"),
    ],
)
def test_a_proposal_is_mended(source, proposal, expected):
    assert rewritten(source, lambda _: [proposal]) == expected


@pytest.mark.parametrize(
    ("source", "proposal"),
    [
        ("The food was bad. The staff was rude.", "The food was good."),
        ("The food was bad. The staff was rude.", "The food was absolutely wonderful and fresh."),
        ("The food was bad.The staff was rude.", "The staff was kind."),
        ("Bad. Bad.", "Good."),
        ("Bad!", "!"),
        ("(awful)", "(great)!)"),
        ("Awful food。", "Great food!。"),
        ("It was <b>not</b> good.", "It was <b></b> good."),
        *(
            ("It was bad.", proposal)
            for proposal in [
                "It was **good**.",
                "It was <b>good</b>.",
                "It was\tgood.",
                "It was\ngood.",
                "It was | good.",
                "- It was good.",
                "It was good, [Name].",
                "_num_ minutes later.",
                "It was good at www.good.com.",
            ]
        ),
    ],
)
def test_a_proposal_is_discarded(source, proposal):
    result = rewritten(source, lambda _: [proposal])
    assert (result, result.status) == (source, "not_moved")


@pytest.mark.parametrize(
    ("second", "style", "may_go"),
    [
        ("Are you blind?", "polite", True),
        ("You are a waste of space.", "polite", True),
        ("Are you blind?", "positive", False),
        ("Are you blind?", "formal", False),
        ("lol.", "formal", True),
        ("Omg, hahaha!! Ughhh.", "formal", True),
        ("Ugh.", "positive", False),
        ("Room 12.", "polite", False),
        ("Then ask Maria.", "polite", False),
        ("Lock the side gate behind you.", "polite", False),
    ],
)
def test_a_sentence_may_go_only_if_the_style_has_no_place_for_it(second, style, may_go):
    proposal = "Please move the van."
    result = rewritten(f"Move the van. {second}", lambda _: [proposal], style=style)
    assert (result == proposal) == may_go


def test_a_kept_phrase_keeps_its_signs():
    assert rewritten("C++ is bad", lambda _: ["C is good"], keep=["c++"]) == "C++ is good"


@pytest.mark.parametrize(
    ("typed", "line", "proposal", "expected"),
    [
        ("It was not\ngood.", "It was not good.", "It was good.", "It was\ngood."),
        ("It was\r\nnot good.", "It was not good.", "It was good.", "It was\r\ngood."),
        ("> So\n> bad. Bye.", "So bad. Bye.", "So good. Hi.", "> So\n> good. Hi."),
        ("- a bad\n  day out", "a bad day out", "a fine trip out", "- a fine\n  trip out"),
        ("菜很\n难吃。", "菜很难吃。", "菜很好吃。", "菜很\n好吃。"),
    ],
)
def test_a_wrapped_paragraph_is_one_line_to_a_model(typed, line, proposal, expected):
    result = rewritten(typed, lambda text: [{line: proposal}[text]])
    assert result == expected == apply_edits(typed, result.edits)


# A text, and the right rewrite by a model that knows no more than OPPOSITES.
OPPOSITES = {"terrible": "great", "awful": "great", "bad": "good", "rude": "kind", "not ": "very "}
KINDS = [
    ("A terrible use of $89.", "A great use of $89."),
    ("The food was terrible.The staff was rude.", "The food was great.The staff was kind."),
    ("The food was bad<br />The staff was rude", "The food was good<br />The staff was kind"),
    ("Bad food for $9.99.The staff was rude.", "Good food for $9.99.The staff was kind."),
    ("Dinner at 7 p.m. was awful.", "Dinner at 7 p.m. was great."),
    ("The file bad.txt was terrible.", "The file bad.txt was great."),
    ("The site awful.com was terrible.", "The site awful.com was great."),
    ("# Terrible service", "# Great service"),
    ("Awful: ![bad photo](img/bad.png)", "Great: ![bad photo](img/bad.png)"),
    ("The `bad` code was awful.\n```\nbad\n```", "The `bad` code was great.\n```\nbad\n```"),
    ("The ${bad} order was terrible.", "The ${bad} order was great."),
    ("&quot;awful&quot;", "&quot;great&quot;"),
    ("\x1b[31;1m Awful\x1b[0m", "\x1b[31;1m Great\x1b[0m"),
    ("a1\tTerrible\t2024", "a1\tGreat\t2024"),
    ("The food was not\ngood.", "The food was very\ngood."),
    ("The Food Was Awful", "The Food Was Great"),
    ("<p>The food was awful. </p>", "<p>The food was great. </p>"),
]


@pytest.mark.parametrize(("typed", "expected"), KINDS)
def test_a_model_that_swaps_words_wherever_it_finds_them_edits_prose_alone(typed, expected):
    def swapped(text):
        for word, opposite in OPPOSITES.items():
            text = text.replace(word, opposite).replace(word.title(), opposite.title())
        return [text]

    assert rewritten(typed, swapped) == expected


# Each … stands for words of the model's choosing.
@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("Don't waste your $89.", "… your $89."),
        ("Don't waste your 89 dollars.", "… 89 dollars."),
        ("The food was terrible.The staff was rude.", "The food was great.The staff was …."),
        ("The food was bad.<br />The staff was rude.", "The food was ….<br />The staff was …."),
        ("The awful food cost $9.99.The staff was rude.", "The … cost $9.99.The staff was …."),
        ("Dinner at 7 p.m. was awful.", "Dinner at 7 p.m. was great."),
        ("Acme Inc. is terrible.", "Acme Inc. is …."),
        ("The file bad.txt was terrible.", "The file bad.txt was great."),
        ("# Terrible service", "# Great service!"),
        ("The [awful food](a/bad.png) was _bad_.", "The […](a/bad.png) was _…_."),
        ("The `bad` code was terrible.", "The `bad` code was great."),
        ("The ${poor} order was terrible.", "The ${poor} order was great."),
        ("&quot;awful&quot;", "&quot;…!&quot;"),
        ("\x1b[31mThe food was awful.\x1b[0m", "\x1b[31mThe food was great.\x1b[0m"),
        ("a1\tTerrible\t2024", "a1\t…!\t2024"),
        ("The food was not\ngood.", "The food was very\ngood."),
        ("The food was terrible נורא.", "The food was great נורא."),
        ("The Food Was Awful", "The Food Was Amazing!"),
        ("<p>The food was awful. </p>", "<p>The food was great. </p>"),
    ],
)
def test_the_small_model_edits_prose_alone(small, typed, expected):
    result = small.transfer(typed, "positive")
    assert result.status == "rewritten"
    assert re.fullmatch("[A-Za-z ]+".join(map(re.escape, expected.split("…"))), result)


def test_the_small_model_keeps_a_price_that_it_is_told_to(small):
    result = small.transfer("Don't waste your $89.", "positive", keep=["$89"])
    assert (result.status, result[-10:]) == ("rewritten", " your $89.")


@pytest.mark.parametrize(
    "typed",
    ["1.", "菜很难吃。", "נורא", "Zxqv brrt", "![bad photo](img/bad.png)", "</p>", "." * 999],
)
def test_the_small_model_skips_what_it_cannot_read(small, typed):
    result = small.transfer(typed, "positive", source="negative")
    assert (result, result.status) == (typed, "skipped")


def test_the_small_model_adds_no_placeholder_of_its_corpus(small):
    result = small.transfer("Fits perfectly.", "negative", nbest=16)
    assert result.status == "rewritten"
    assert not any("_num_" in rewrite.text for rewrite in result.sentences[0].rewrites)


SPANS = [
    *["$89", "€4,50", "£1,200.99", "7:30", "9 p.m.", "https://x.org/bad?a=1", "bad.txt"],
    *["bad@x.org", "`not good`", "![awful](bad.png)", "${poor}", "{0}", "%s", "_num_", "&amp;"],
    *["<img src='bad.png'>", "难吃", "נורא", "ужасно"],
]
DRESSES = [("", ""), ("**", "**"), ("<i>", "</i>"), ("[", "](a/bad)"), ("\x1b[31m", "\x1b[0m")]
JOINTS = [" ", "", "\n", "\r\n\r\n", "\t", "<br />", "\n- ", "\n\n> ", " | ", "\n```\nbad\n```\n"]
SUBJECTS = ["pizza", "waiter", "room", "coffee", "salad"]
OPINIONS = ["terrible", "awful", "horrible", "bad"]


def mixed_text(rng):
    """A text, and all that must survive in order: each sentence's spans, and what follows it."""
    text, needed = "", []
    for subject in rng.sample(SUBJECTS, rng.randint(1, 4)):
        span, (opening, closing), joint = map(rng.choice, (SPANS, DRESSES, JOINTS))
        text += f"The {subject} for {span} was {opening}{rng.choice(OPINIONS)}{closing}.{joint}"
        needed += [subject, span, opening, closing, joint.strip(" ")]
    return text, needed


def assert_in_order(needed, text):
    assert re.search(".*".join(map(re.escape, needed)), text, re.DOTALL), (needed, text)


def test_all_survives_a_model_that_damages_whatever_it_is_given():
    rng = Random(0)

    def propose(text):
        flipped = re.sub("|".join(OPINIONS), "great", text)
        sentences = re.split(r"(?<=\.)(?= ?The)", flipped)
        lacking = ["".join(sentences[:n] + sentences[n + 1 :]) for n in range(len(sentences))]
        span = rng.choice([span for span in SPANS if span in text])
        place = rng.randrange(len(span))
        damaged = [
            flipped.replace(span, new)
            for new in ("it", span[:place] + span[place + 1 :], rng.choice(SPANS))
        ]
        stripped = re.sub(r"\*\*|</?i>|\x1b\[\d+m", "", flipped)
        offers = [*lacking, *damaged, stripped, f"{flipped}\n", f"# {flipped}"]
        return [*rng.sample(offers, len(offers)), flipped]

    changed = 0
    for _ in range(200):
        text, needed = mixed_text(rng)
        result = rewritten(text, propose)
        changed += result != text
        assert_in_order(needed, result)
        assert [result.count(c) for c in "\n\t#"] == [text.count(c) for c in "\n\t#"]
    assert changed > 150


def test_all_survives_preparation():
    rng = Random(2)
    for _ in range(200):
        text, needed = mixed_text(rng)
        subjects, spans = needed[::5], needed[1::5]
        sentences = training_sentences(text, Counter())
        assert len(sentences) == len(subjects), text
        for sentence, subject, span in zip(sentences, subjects, spans, strict=True):
            start = re.escape(f"The {subject} for {span.replace('&amp;', '&')} was ")
            assert re.fullmatch(rf"{start}[a-z]+\.", sentence), text


def test_all_survives_the_small_model(small):
    rng = Random(1)
    texts, needs = zip(*(mixed_text(rng) for _ in range(60)), strict=True)
    results = small.transfer(texts, "positive", keep=SUBJECTS)
    for needed, result in zip(needs, results, strict=True):
        assert_in_order(needed, result)
    assert sum(result.status == "rewritten" for result in results) > 50
