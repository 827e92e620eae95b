from random import Random

import numpy as np
import pytest

from fairseq_styletx.data.noise.spans import SpanNoise, SpanNoiseConfig, marked_spans


def sentence(text):
    """Words in capitals are marked."""
    return [(word.lower(),) for word in text.split()], [word.isupper() for word in text.split()]


def noise(lines, vectors=None, **options):
    cfg = SpanNoiseConfig(
        **{"span_drop": 0, "span_keep": 0, "span_widen": 0, "span_draws": 1} | options
    )
    span_noise = SpanNoise(cfg, [(*sentence(line), 1) for line in lines * 3], vectors or {})
    return lambda text: " ".join(word for (word,) in span_noise(*sentence(text), 1, Random(0)))


def test_spans_are_runs_or_single_words():
    marks = [True, True, False, True]
    assert list(marked_spans(marks, single_words=False)) == [(0, 2), (3, 4)]
    assert list(marked_spans(marks, single_words=True)) == [(0, 1), (1, 2), (3, 4)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("soup is TASTY .", "soup is not good ."),
        ("we LOVED it , staff were VERY KIND", "we hated it , staff were rude"),
        ("they ADORED it", "they hated it"),
        ("nothing is marked", "nothing is marked"),
    ],
)
def test_a_span_gives_way_to_one_seen_between_the_same_neighbours(text, expected):
    assert noise(["it is NOT GOOD .", "we HATED it", "they were RUDE"])(text) == expected


def test_the_draw_nearest_in_meaning_is_taken():
    vectors = {
        ("fast",): np.array([1.0, 0]),
        ("slow",): np.array([0.8, 0.6]),
        ("rude",): np.array([0, 1.0]),
    }
    assert noise(["so RUDE"] * 4 + ["so SLOW"], vectors, span_draws=50)("so FAST") == "so slow"


def test_spans_can_be_kept_or_dropped_but_a_sentence_never_vanishes():
    assert noise(["BAD"], span_keep=1)("so GOOD") == "so good"
    assert noise(["BAD"], span_drop=1)("so GOOD") == "so"
    assert noise(["BAD"], span_drop=1)("GOOD") == "good"


def test_a_widened_span_takes_a_neighbour_along():
    assert noise(["i wo N'T"], span_widen=1)("i will GLADLY") == "i wo n't"
    assert noise(["we wo N'T"], span_widen=1)("i will GLADLY") == "i will n't"
