"""The edits between any two texts."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.text.alignment import edits_between, undo_edits, word_spans
from fairseq_styletx.text.edits import Edit, apply_edits

PARTS = ["the", "soup", "wasn't", "bad", "很", "好", ",", "!", "😀", "e\u0301", " ", " ", "\n"]
TEXTS = st.lists(st.sampled_from(PARTS) | st.characters(), max_size=20).map("".join)
WORDS = st.lists(st.sampled_from(["a", "b", "cc", "dd", "!"]), max_size=8).map(" ".join)


def test_words_marks_and_emoji_are_each_a_word():
    text = "It wasn\u2019t 很好!! 👩\u200d🍳"
    words = ["It", "wasn\u2019t", "很", "好", "!", "!", "👩\u200d🍳"]
    assert [text[start:end] for start, end in word_spans(text)] == words


@pytest.mark.parametrize(
    ("source", "rewrite", "expected"),
    [
        ("so bad", "so good", [Edit(3, 6, "bad", "good")]),
        ("very bad", "quite good", [Edit(0, 4, "very", "quite"), Edit(5, 8, "bad", "good")]),
        ("is not good", "is good", [Edit(3, 7, "not ", "")]),
        ("is good", "is not good", [Edit(3, 3, "", "not ")]),
        ("bad.", "bad!", [Edit(3, 4, ".", "!")]),
        ("菜很差。", "菜很好。", [Edit(2, 3, "差", "好")]),
        ("", "new", [Edit(0, 0, "", "new")]),
    ],
)
def test_edits_by_hand(source, rewrite, expected):
    assert edits_between(source, rewrite) == expected


@given(TEXTS, TEXTS)
def test_edits_lie_in_order_and_lead_to_the_rewrite(source, rewrite):
    edits = edits_between(source, rewrite)
    assert apply_edits(source, edits) == rewrite
    assert all(first.end <= second.start for first, second in pairwise(edits))
    assert all(source[edit.start : edit.end] == edit.before != edit.after for edit in edits)
    assert edits_between(source, source) == []


@given(TEXTS, TEXTS)
def test_no_edit_begins_or_ends_within_a_word(source, rewrite):
    edges = [edge for edit in edits_between(source, rewrite) for edge in (edit.start, edit.end)]
    words = [(start, end) for start, end in word_spans(source) if source[start:end].isalpha()]
    assert not any(start < edge < end for edge in edges for start, end in words)


@given(WORDS, WORDS, WORDS)
def test_a_kept_span_is_in_any_rewrite(before, after, rewrite):
    source, span = f"{before} cc  a {after}", (len(before) + 1, len(before) + 6)
    assert "cc  a" in undo_edits(source, rewrite, [span])
    assert undo_edits(source, rewrite, []) == rewrite


def test_only_the_edits_to_a_kept_span_are_undone():
    source = "bad pad thai here"
    assert undo_edits(source, "good noodle soup there", [(4, 12)]) == "good pad thai there"
    assert undo_edits(source, "bad pad fine thai here!", [(4, 12)]) == "bad pad thai here!"
