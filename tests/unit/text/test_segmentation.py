"""Where sentences end."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.text.segmentation import is_tokenised, sentence_spans


@pytest.mark.parametrize(
    "marked",
    [
        "It was bad.| We left!!  |Why? |no idea",
        "Dr. Lee paid $4.50 at 5 p.m. on St. Mark's day.| It was OK. |Fine.",
        "the food was cold. |service too",
        'He said "go!" and went. |"Stop." |She did.',
        "Well... maybe not... |No.",
        "it was bad . |we left ! ! |so sad",
        "Great! :) 😀",
        "One line\r\n|Another",
        "很难吃。|服务也不好\uff01|「真的。」|是",
        "खाना अच्छा था। |हम खुश थे।",
        "See example.com/a?b=c now",
    ],
)
def test_sentences_end_where_marked(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in sentence_spans(text)] == [s.strip() for s in marked.split("|")]


@given(st.text(st.sampled_from("aB .!?…。\n\"')😀\xa0") | st.characters()))
def test_sentences_lie_in_order_and_cover_every_word(text):
    edges = [edge for span in sentence_spans(text) for edge in span]
    assert edges == sorted(edges)
    covered = "".join(text[a:b] for a, b in sentence_spans(text))
    assert covered.count("😀") == text.count("😀")
    # A letter with a bracket may be a list's mark.
    assert covered.count("B") >= text.count("B") - text.count("B)")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [("so , mr. x left .", True), ("So, he left.", False), ("很好。", False), ("很 好 。", True)],
)
def test_tokenised_text_is_recognised(sentence, expected):
    assert is_tokenised([sentence]) == expected
