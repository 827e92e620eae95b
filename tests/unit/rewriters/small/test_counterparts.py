from collections import Counter
from random import Random

import pytest

from fairseq_styletx.data.noise.counterparts import CounterpartNoise
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.rewriters.small.scoring.counterparts import (
    are_dialects,
    find_counterparts,
    surplus,
)

SLANG = {"the": "teh", "was": "wuz", "my": "mah", "and": "plus", "would": "wud"}


def test_surplus_is_the_excess_less_a_standard_error():
    own, other = Counter(a=60, b=2, c=38), Counter(a=20, c=180)
    # 10 uses of "a" were to be expected, give or take the root of 60 + 20 / 4.
    assert surplus(own, other) == {"a": pytest.approx((50 - 65**0.5) / 100)}


def test_a_dialects_words_find_their_counterparts_in_unpaired_sentences(demo_data):
    sentences = [line.split() for line in read_lines(demo_data / "train.negative")]
    slang = [[SLANG.get(word, word) for word in words] for words in sentences[1000:]]
    tables = find_counterparts([sentences[:1000], slang], str)
    assert {c.word: c.counterpart for c in tables[0, 1]}.items() >= SLANG.items()
    assert are_dialects(tables)


def test_opposite_opinions_are_no_dialects(demo_data):
    styles = [read_lines(demo_data / f"train.{style}") for style in ("negative", "positive")]
    assert not are_dialects(find_counterparts([list(map(str.split, s)) for s in styles], str))


def test_words_are_swapped_as_often_as_their_counterparts_account_for_them():
    you, thou, ye, go = (4,), (5,), (6,), (7,)
    noise = CounterpartNoise({(1, 0): [(thou, you, 0.4), (ye, you, 0.1)]})
    words, marks = noise([you, go] * 2000, [True] * 4000, 0, 1, Random(0))
    counts = Counter(words)
    assert [counts[w] / 2000 for w in (you, thou, ye, go)] == pytest.approx(
        [0.5, 0.4, 0.1, 1], abs=0.03
    )
    assert marks == [word in (you, go) for word in words]
    assert noise([you] * 50, [False] * 50, 1, 0, Random(0))[0] == [you] * 50
