"""The tables of pairs, and the examples made from them."""

import pytest

from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.formats.corpus.readings import read_readings
from ready.examples import PAIRS, STYLES, directions, tokenised
from ready.tables import read_table


def test_a_row_teaches_each_style_that_it_has():
    assert list(directions({"rude": "Move.", "polite": "Please move."})) == [
        Example("Move.", "Please move.", "polite")
    ]
    assert list(directions({"negative": "Page 2", "positive": "Page 2"})) == [
        Example("Page 2", "Page 2", style, usable=False) for style in ("positive", "negative")
    ]
    assert tokenised("It's $4.50, isn't it?") == "it 's $ 4.50 , is n't it ?"


@pytest.mark.parametrize("style", STYLES)
def test_the_ready_model_learns_whole_pairs_that_its_check_was_not_fitted_to(style):
    rows = read_table(PAIRS / f"ready/{style}.tsv")
    assert [r for r in rows if None in r or not all(r.values()) or r["style"] != style] == []
    files = [PAIRS / f"verdicts/{name}.jsonl" for name in ("held_out", "with_doubts")]
    fitted = {reading.source for file in files for reading in read_readings(file)}
    assert fitted.isdisjoint(row["source"] for row in rows)


@pytest.mark.parametrize("path", sorted(PAIRS.glob("*.tsv")), ids=lambda path: path.stem)
def test_every_pair_is_whole(path):
    rows = read_table(path)
    assert set(rows[0]) <= {*STYLES, "rude", "mixed"}
    assert [row for row in rows if None in row or not all(row.values())] == []
