import math
from collections import Counter

import numpy as np
import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog

from fairseq_styletx.rewriters.small.scoring.distance import WordMoversDistance
from fairseq_styletx.rewriters.small.scoring.lexicon import style_lexicon
from fairseq_styletx.rewriters.small.scoring.word_vectors import count_word_vectors
from fairseq_styletx.text.bleu import bleu, bleu_counts

VECTORS = {
    word: np.array([math.cos(math.radians(angle)), math.sin(math.radians(angle))])
    for word, angle in {"a": 0, "b": 60, "c": 90, "d": 180, "e": 200}.items()
}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("abc", "cab", 0),
        ("a", "c", 1),
        ("a", "b", math.sqrt(0.5)),
        ("a", "d", math.sqrt(2)),
        ("adde", "cdde", 1 / 4),
        ("a", "ac", 1 / 2),
        ("a?", "a!", 1 / 2),
        ("a?", "a?", 0),
        ("", "a", 1),
        ("", "", 0),
    ],
)
def test_distance_by_hand(first, second, expected):
    assert WordMoversDistance(VECTORS)(first, second) == pytest.approx(expected)


@given(*[st.text("abcde", min_size=1, max_size=8)] * 2)
def test_distance_equals_the_linear_programme(first, second):
    rows, columns = Counter(first), Counter(second)
    costs = [math.dist(VECTORS[r], VECTORS[c]) / math.sqrt(2) for r in rows for c in columns]
    row_sums = np.kron(np.eye(len(rows)), np.ones(len(columns)))
    column_sums = np.kron(np.ones(len(rows)), np.eye(len(columns)))
    masses = [n / len(first) for n in rows.values()] + [n / len(second) for n in columns.values()]
    expected = linprog(costs, A_eq=np.vstack([row_sums, column_sums]), b_eq=masses).fun
    assert WordMoversDistance(VECTORS)(first, second) == pytest.approx(expected, abs=1e-7)


def test_words_in_the_same_contexts_get_the_same_vector():
    lines = ["we ate soup", "we ate rice", "dogs bark loudly", "cats bark softly"]
    vectors = count_word_vectors(line.split() for line in lines)
    assert vectors["soup"] @ vectors["rice"] == pytest.approx(1)
    assert vectors["soup"] @ vectors["loudly"] == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("markers", [["bad", "good"], ["bad", "good", "meh"]])
def test_the_lexicon_holds_each_styles_own_words(markers):
    sentences, styles = [], []
    for style, marker in enumerate(markers):
        count = 100 * (1 + 2 * style)
        sentences += [["the", ["soup", "rice"][n % 2], marker] for n in range(count)]
        sentences.append(["the", marker, f"seen once with {marker}"])
        styles += [style] * (count + 1)
    assert style_lexicon(sentences, styles, 0.9) == [[marker] for marker in markers]


def test_summed_counts_give_sacrebleus_corpus_score():
    outputs = ["a b c d e", "a x c", "", "f g h i j k"]
    references = [
        ["a b c d f", "a b c", "z", "f g h i"],
        ["b c d e", "x c", "y y", "g h i j k l m"],
    ]
    counts = [
        bleu_counts(output, lines) for output, *lines in zip(outputs, *references, strict=True)
    ]
    expected = sacrebleu.corpus_bleu(outputs, references, tokenize="none").score
    assert bleu(np.sum(counts, axis=0)) == pytest.approx(expected)
