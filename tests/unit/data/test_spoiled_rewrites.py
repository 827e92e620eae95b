"""The bad rewrites from which a pretrained rewriter learns to judge."""

from random import Random

from fairseq_styletx.data.noise.rewrites import Spoiler, clause_dropped, half_done
from fairseq_styletx.formats.corpus.examples import Example

PAIR = Example(
    "The soup was cold, and the waiter was rude.",
    "The soup was hot, and the waiter was kind.",
    "positive",
)


def outcomes(spoil, pair):
    return {spoil(pair, Random(seed)) for seed in range(30)}


def test_a_half_done_rewrite_keeps_one_old_phrase():
    assert outcomes(half_done, PAIR) == {
        "The soup was cold, and the waiter was kind.",
        "The soup was hot, and the waiter was rude.",
    }
    assert outcomes(half_done, Example("It was cold.", "It was hot.", "positive")) == {None}


def test_a_clause_is_dropped_whole():
    assert outcomes(clause_dropped, PAIR) == {"The soup was hot,", "and the waiter was kind."}


def test_only_the_good_rewrite_is_usable_or_imitated():
    spoil = Spoiler([PAIR])
    examples = [more for seed in range(300) for more in spoil(PAIR, 1.0, Random(seed))]
    assert {example.usable for example in examples} == {True, False}
    for example in examples:
        assert example.usable == example.imitate == (example.target == PAIR.target)
