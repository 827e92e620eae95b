import sqlite3

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.pool import Entry, Pool

FIRST = [Entry(0, 1, b"ab", 0.5), Entry(1, 1, b"c", 0.25)]
SECOND = [Entry(0, 1, b"d", 0.5), Entry(1, 1, b"ef", 0.75), Entry(1, 2, b"a", -1.0)]


def test_the_best_of_all_rounds_wins_for_each_sentence_and_style(tmp_path):
    assert Pool(tmp_path).refine(FIRST + SECOND) == [FIRST[0], SECOND[1], SECOND[2]]
    Pool(tmp_path).save_round(1, FIRST)
    assert Pool(tmp_path).refine(SECOND) == [FIRST[0], SECOND[1], SECOND[2]]


def test_a_discarded_round_is_forgotten(tmp_path):
    pool, weak = Pool(tmp_path), [Entry(1, 1, b"b", 0.0)]
    pool.save_round(9, FIRST)
    pool.save_round(10, SECOND)
    assert pool.refine(weak) == [SECOND[1]]
    pool.discard_rounds(first=10)
    assert (pool.load_round(9), pool.load_round(10), pool.refine(weak)) == (FIRST, [], [FIRST[1]])


def test_an_interrupted_round_is_not_saved(tmp_path):
    def interrupted():
        yield FIRST[0]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Pool(tmp_path).save_round(1, interrupted())
    assert Pool(tmp_path).load_round(1) == []


def test_a_newer_format_is_refused(tmp_path):
    sqlite3.connect(Pool(tmp_path).path).execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(InputError, match="newer fairseq-styletx"):
        Pool(tmp_path).load_round(1)
