from collections import Counter
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.noise.words import (
    DropWords,
    ReplaceWords,
    ShuffleWords,
    StyleNoise,
    hide_rarest_word,
)
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.text.styles import other_style

A, B, C, D = (4,), (5, 6), (7,), (8,)
LEXICON = [[(90,)], [(91,), (92,)]]


class Scripted:
    """Stands in for `Random`, with the draws given. It always chooses the last option."""

    def __init__(self, *draws):
        self.random = iter(draws).__next__

    def choice(self, options):
        return options[-1]


def test_drop_removes_the_words_that_draw_below_the_probability():
    assert DropWords(0.3)([A, B, C, D], 0, Scripted(0.5, 0.29, 0.3, 0.0)) == [A, C]


def test_replace_swaps_the_words_that_draw_below_the_probability():
    assert ReplaceWords([D], 0.1)([A, B, C], 0, Scripted(0.1, 0.05, 0.5)) == [A, D, C]


def test_drop_leaves_one_word():
    assert DropWords(1.0)([A, B], 0, Scripted(0.5, 0.5)) == [B]


def test_shuffle_sorts_by_jittered_place():
    # Keys: 0 + 2.7, 1 + 0.3, 2 + 1.5, 3 + 0.
    assert ShuffleWords(2)([A, B, C, D], 0, Scripted(0.9, 0.1, 0.5, 0.0)) == [B, A, D, C]


@given(st.integers(0, 4), st.integers(1, 30), st.integers())
def test_shuffle_moves_no_word_too_far(distance, length, seed):
    words = [(n,) for n in range(length)]
    shuffled = ShuffleWords(distance)(words, 0, Random(seed))
    assert sorted(shuffled) == words
    assert all(abs(place - word[0]) <= distance for place, word in enumerate(shuffled))


@pytest.mark.parametrize(
    ("insert", "style", "expected"),
    [(False, 1, [A, (92,), C]), (True, 1, [A, (92,), B, C]), (False, 0, [A, (90,), C])],
)
def test_style_noise_replaces_or_precedes_whole_words(insert, style, expected):
    assert StyleNoise(LEXICON, 0.2, insert)([A, B, C], style, Scripted(0.2, 0.19, 0.9)) == expected


def test_style_noise_hits_a_fifth_of_words_evenly():
    counts = Counter(StyleNoise(LEXICON, 0.2)([A] * 20_000, 1, Random(0)))
    assert counts == pytest.approx({A: 16_000, (91,): 2000, (92,): 2000}, abs=150)


def test_the_rarest_shared_word_is_hidden_on_both_sides():
    hidden = hide_rarest_word(Pair([A, C, D], [C, A, C], 1))
    assert hidden == Pair([A, (UNK,), D], [(UNK,), A, (UNK,)], 1)


def test_other_style_goes_through_all_the_others():
    assert [other_style(1, 4, choice) for choice in range(4)] == [2, 3, 0, 2]
