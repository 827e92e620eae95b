"""Reading pairs, and which route a user's data takes."""

import csv
import json
from pathlib import Path
from random import Random
from string import ascii_lowercase

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_styletx.cli.main import build_parser
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.aligned import Aligned, has_aligned_files
from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.pairs import PairCorpus, gist
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.training.inputs import TrainingInput
from tests.support.aligned_texts import ROWS, write_rows

EXPECTED = {(rude, polite, "polite") for rude, polite in ROWS}


def triples(lesson):
    return {pair[:3] for pair in lesson.pairs.train + lesson.pairs.valid}


def read(path, pairs="", styles="", **flags):
    names, styles = (tuple(filter(None, text.split(","))) for text in (pairs, styles))
    return TrainingInput(Source(path, styles=styles), pairs=names, **flags).read()


def test_named_columns_give_one_direction(tmp_path):
    rows = [(n, *row) for n, row in enumerate(ROWS)]
    lesson = read(write_rows(tmp_path / "a.csv", ["id", "rude", "polite"], rows), "rude,polite")
    assert (triples(lesson), lesson.styles, len(lesson.pairs.valid)) == (EXPECTED, ["polite"], 3)


@pytest.mark.parametrize("pairs", ["rude,polite", ""])
@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_table_as_people_save_it_gives_the_same_pairs(tmp_path, delimiter, pairs):
    rows = [["Support replies"], [], ["Rude ", "POLITE"], *ROWS[:9], ["", ""], [], *ROWS[9:]]
    with (tmp_path / "a.csv").open("w", encoding="utf-8-sig", newline="") as stream:
        csv.writer(stream, delimiter=delimiter).writerows(rows)
    assert {t for t in triples(read(tmp_path / "a.csv", pairs)) if t[2] == "polite"} == EXPECTED


def test_json_lines_give_the_same_pairs_and_styles_can_be_named(tmp_path):
    write_lines(tmp_path / "a.jsonl", (json.dumps({"in": a, "out": b}) for a, b in ROWS))
    assert triples(read(tmp_path / "a.jsonl", "in,out", "rude,polite")) == EXPECTED


@pytest.mark.parametrize("pairs", ["rude,polite", "rude,polite1,polite2"])
def test_further_columns_are_further_references(tmp_path, pairs):
    rows = [(*ROWS[0], "If you would."), *((*row, "NaN") for row in ROWS[1:])]
    path = write_rows(tmp_path / "a.tsv", ["rude", "polite1", "polite2"], rows)
    lesson = read(path, pairs)
    assert triples(lesson) == EXPECTED | {(ROWS[0][0], "If you would.", "polite")}
    assert lesson.summary[0].endswith("rude from 'rude'; polite from 'polite1', 'polite2'")


def test_aligned_columns_are_found_and_learnt_both_ways(tmp_path):
    rows = [(n, "shop", *row, f"Seen by agent {n * 37 % 11}") for n, row in enumerate(ROWS)]
    lesson = read(write_rows(tmp_path / "a.csv", ["id", "topic", "rude", "polite", "note"], rows))
    assert triples(lesson) == EXPECTED | {(polite, rude, "rude") for rude, polite in ROWS}
    assert "no labels" in lesson.route


def test_columns_that_do_not_go_together_are_not_taken_for_pairs(tmp_path):
    rows = [(rude, ROWS[(n + 7) % 30][1]) for n, (rude, _) in enumerate(ROWS)]
    with pytest.raises(InputError, match=r"no column 'text'.*--pairs FROM,TO"):
        read(write_rows(tmp_path / "a.csv", ["rude", "polite"], rows))


def test_a_labelled_table_keeps_its_route_whatever_else_it_has(tmp_path):
    rows = [(a, "rude", b) for a, b in ROWS] + [(b, "polite", a) for a, b in ROWS]
    path = write_rows(tmp_path / "a.csv", ["text", "label", "rewrite"], rows)
    assert (read(path).recipe, type(read(path).corpus)) == ("edit", TextCorpus)
    assert read(path, recipe="pretrained").directions == [("polite", "rude"), ("rude", "polite")]


def test_line_aligned_files_stay_aligned_past_blank_and_unusable_lines(tmp_path):
    rows = [("", "Lost."), ("123", "Lost too."), *ROWS, ROWS[0]]
    for style, lines in zip(("rude", "polite"), zip(*rows, strict=True), strict=True):
        write_lines(tmp_path / f"{style}.txt", lines)
    lesson = read(tmp_path, "rude,polite", parallel=True)
    assert triples(lesson) == EXPECTED
    assert lesson.pairs.dropped == {
        "rows that lack one side": 2,
        "texts without a word": 1,
        "repeated pairs": 1,
    }
    assert has_aligned_files(Source(tmp_path))
    write_lines(tmp_path / "rude.txt", [rude for rude, _ in ROWS])
    assert not has_aligned_files(Source(tmp_path))
    with pytest.raises(InputError, match=r"different numbers of lines \(polite 33, rude 30\)"):
        read(tmp_path, parallel=True)


@pytest.mark.parametrize("slip", [-2, -1, 0, 1, 2])
def test_files_that_slip_out_of_line_get_a_warning(tmp_path, slip):
    rng = Random(0)
    lines = [" ".join("".join(rng.sample(ascii_lowercase, 5)) for _ in "abcd") for _ in range(80)]
    write_lines(tmp_path / "a.txt", lines[:70])
    write_lines(tmp_path / "b.txt", [f"{lines[n + slip * (n >= 40)]} please" for n in range(70)])
    summary = read(tmp_path, "a,b", parallel=True).summary
    warned = [line.split(", b seems")[0] for line in summary if line.startswith("warning")]
    assert warned == [f"warning: by {lines[59]!r}"] * bool(slip)


def test_a_table_without_a_header_loses_no_row(tmp_path):
    path = write_rows(tmp_path / "a.csv", ROWS[0], ROWS[1:])
    with pytest.raises(InputError, match="seems to begin with texts"):
        read(path)
    source = Source(path, styles=("rude", "polite"), no_header=True)
    assert triples(TrainingInput(source, pairs=("1", "2")).read()) == EXPECTED


def test_given_validation_rows_take_their_sources_out_of_training(tmp_path):
    write_rows(tmp_path / "train.csv", ["rude", "polite"], ROWS)
    write_rows(tmp_path / "dev.csv", ["polite", "rude"], [("Kindly.", ROWS[0][0].upper())])
    pairs = read(tmp_path, "rude,polite").pairs
    assert [pair.source for pair in pairs.train] == [rude for rude, _ in ROWS[1:]]
    assert [pair[:2] for pair in pairs.valid] == [(ROWS[0][0].upper(), "Kindly.")]


TEXTS = st.sampled_from([text for row in ROWS[:8] for text in (*row, row[0].lower())])


@given(st.lists(st.tuples(TEXTS, TEXTS), max_size=30))
def test_validation_shares_no_source_and_no_pair_is_invented(more):
    rows = [*ROWS, *more]
    aligned = Aligned(["a", "b"], [{"a": [a], "b": [b]} for a, b in rows], [])
    corpus = PairCorpus.of(aligned, [("a", "b"), ("b", "a")], Path())
    assert not {gist(p.source) for p in corpus.train} & {gist(p.source) for p in corpus.valid}
    for source, target, style, *_ in corpus.train + corpus.valid:
        assert ((source, target) if style == "b" else (target, source)) in rows


def test_unpaired_texts_beside_pairs_leave_out_those_of_validation(tmp_path):
    path = write_rows(tmp_path / "a.csv", ["rude", "polite"], ROWS)
    write_lines(tmp_path / "more.txt", [rude for rude, _ in ROWS])
    lesson = read(path, "rude,polite", unpaired=tmp_path / "more.txt")
    assert sorted(lesson.texts["rude"]) == sorted(pair.source for pair in lesson.pairs.train)


@pytest.mark.parametrize("column", ["text", "Rude"])
def test_unpaired_texts_may_be_in_a_column_named_like_the_pairs_sources(tmp_path, column):
    path = write_rows(tmp_path / "a.csv", ["rude", "polite"], ROWS)
    more = write_rows(tmp_path / "more.csv", ["id", column], [("7", "Move your car.")])
    assert read(path, "rude,polite", unpaired=more).texts == {"rude": ["Move your car."]}


@pytest.mark.parametrize(
    ("rows", "flags", "message"),
    [
        (ROWS, {"pairs": "rude,kind"}, "no column 'kind'; choose one with --pairs: 'rude', 'pol"),
        (ROWS, {"pairs": "rude"}, "as in --pairs FROM,TO"),
        (ROWS, {"pairs": "rude,rude"}, "names 'rude' twice"),
        (ROWS, {"pairs": "rude,polite", "styles": "a"}, "give --styles 2 different names"),
        (ROWS, {"pairs": "rude,polite", "recipe": "wst"}, "does not go with --recipe wst"),
        (ROWS[:9], {"pairs": "rude,polite"}, "9 usable pairs and at least 10"),
        ([(a, a) for a, _ in ROWS], {"pairs": "rude,polite"}, "both sides of every pair"),
    ],
)
def test_mistakes_are_named(tmp_path, rows, flags, message):
    with pytest.raises(InputError, match=message):
        read(write_rows(tmp_path / "a.csv", ["rude", "polite"], rows), **flags)


def test_a_threshold_may_start_below_zero():
    args = build_parser().parse_args(["train", "a.csv", "--out", "b", "--threshold", "-1:1"])
    assert args.threshold == "-1:1"
