import numpy as np
import pytest

from fairseq_styletx.data.pool import Candidate, Pool
from fairseq_styletx.errors import InputError

FIRST = [Candidate(0, 1, [4, 5], 0.5), Candidate(1, 1, [6], 0.25)]
SECOND = [Candidate(0, 1, [7], 0.5), Candidate(1, 1, [8, 9], 0.75), Candidate(1, 2, [4], -1.0)]


def test_the_best_of_all_rounds_wins_for_each_sentence_and_style(tmp_path):
    pool = Pool(tmp_path)
    assert pool.refine(FIRST) == FIRST
    assert pool.refine(SECOND) == [FIRST[0], SECOND[1], SECOND[2]]


@pytest.mark.parametrize(("before_round", "expected"), [(2, FIRST[1]), (3, SECOND[1])])
def test_a_restored_pool_knows_only_earlier_rounds(tmp_path, before_round, expected):
    pool = Pool(tmp_path)
    for number, candidates in enumerate([FIRST, SECOND], 1):
        pool.save_round(number, pool.refine(candidates))
    restored = Pool(tmp_path)
    restored.restore(before_round)
    assert restored.refine([Candidate(1, 1, [5], 0.0)]) == [expected]


def test_rounds_can_be_discarded(tmp_path):
    pool = Pool(tmp_path)
    for number in (9, 10):
        pool.save_round(number, FIRST)
    pool.discard_rounds(first=10)
    assert (pool.load_round(9), pool.load_round(10)) == (FIRST, None)


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "round1.npz", version=99)
    with pytest.raises(InputError, match="newer fairseq-styletx"):
        Pool(tmp_path).load_round(1)
