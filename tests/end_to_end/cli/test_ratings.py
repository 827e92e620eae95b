"""From systems' folders to blind sheets, and from filled sheets to scores."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

from fairseq_styletx.cli.main import main
from fairseq_styletx.formats.lines import write_lines

FORMULA = '=HYPERLINK("x", "é")'
# The systems agree on the last sentence.
REWRITES = {"first": ["poor", "weak", "same"], "second": ["good", FORMULA, "same"]}
# Each rewrite's style by two raters. Content is always 5, and fluency the first rater's style.
STYLE = {"poor": (1, 1), "weak": (1, 2), "same": (2, 2), "good": (5, 5), FORMULA: (2, 5)}


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for style in "ab":
        write_lines(Path(f"data/train.{style}"), [style] * 10)
    write_lines(Path("data/test.a"), ["one", "two", "three"])
    for system, lines in REWRITES.items():
        write_lines(Path(system, "a-b"), lines)


def styletx(arguments):
    return main(["ratings", *arguments.split()])


def rows_of(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.reader(stream))


def save(path, rows, **options):
    with Path(path).open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, **options).writerows(rows)


def rated(rewrite, rater):
    style = STYLE[rewrite.removeprefix("'")]
    return [style[rater], 5, style[0]]


@pytest.fixture
def filled(capsys):
    assert styletx("sheets data first second --out study --raters 2 --format csv") == 0
    for rater in (0, 1):
        header, *rows = rows_of(f"study/sheets/rater-{rater + 1}.csv")
        save(f"{rater}.csv", [header, *([*row[:4], *rated(row[3], rater)] for row in rows)])
    capsys.readouterr()


def scores(capsys, arguments):
    assert styletx(f"score {arguments} --json") == 0
    return json.loads(capsys.readouterr().out)


def test_scores_by_hand(filled, capsys):
    report = scores(capsys, "study 0.csv 1.csv")
    first, second = report["systems"]
    assert (first["system"], first["style"], first["deviations"]["style"]) == ("first", 1.5, 0.5477)
    assert [second[name] for name in ("style", "content", "fluency")] == [3.5, 5, 3]
    assert second["average"] == pytest.approx(11.5 / 3, abs=1e-4)
    # The sentences differ by 4, 2 and 0, so t is √3 on 2 degrees of freedom: p = 1 - √(3 / 5).
    [difference] = report["differences"]
    assert (difference["style"], difference["p"]["style"]) == (2, 0.2254)
    assert difference["p"]["content"] is None
    # They agree on 3 of the 5 distinct rewrites, and by chance on 0.3² + 0.4² + 0.3².
    kappa = round((0.6 - 0.34) / (1 - 0.34), 4)
    assert report["agreement"]["fleiss_kappa"] == {"style": kappa, "content": None, "fluency": 1}
    assert styletx("score study 0.csv 1.csv") == 0
    lines = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert lines[2].startswith("first 1.50 (sd 0.55) 5.00 (sd 0.00)")
    assert "Fleiss' kappa 0.39 undefined 1.00" in lines


def test_the_sheets_say_nothing_of_the_systems(filled):
    """They are the same whichever system comes first, and whatever it is called."""
    Path("first").rename("renamed")
    assert styletx("sheets data second renamed --out swapped --raters 2 --format csv") == 0
    sheets = [rows_of(f"study/sheets/rater-{n}.csv") for n in (1, 2)]
    assert sheets == [rows_of(f"swapped/sheets/rater-{n}.csv") for n in (1, 2)]
    assert sheets[0] != sheets[1]
    assert sorted(sheets[0]) == sorted(sheets[1])
    assert sorted(row[3] for row in sheets[0][1:]) == [
        f"'{FORMULA}",
        "good",
        "poor",
        "same",
        "weak",
    ]


def test_each_direction_gives_its_own_sentences():
    for source, target in ("ab", "ba"):
        write_lines(Path(f"data/test.{source}"), [f"{source}{n}" for n in range(1, 31)])
        write_lines(Path(f"first/{source}-{target}"), [f"{target}{n}" for n in range(1, 31)])
    assert styletx("sheets data first --out study --sentences 4 --format csv") == 0
    _, *rows = rows_of("study/sheets/rater-3.csv")
    assert sorted(row[1] for row in rows) == list("aaaabbbb")
    assert all(rewrite == target + source[1:] for _, target, source, rewrite, *_ in rows)


def test_a_workbook_holds_text_and_scores_the_same(filled, capsys):
    assert styletx("sheets data first second --out books") == 0
    book = openpyxl.load_workbook("books/sheets/rater-1.xlsx")
    for row in book.active.iter_rows(min_row=2):
        assert row[3].data_type == "s"
        for cell, rating in zip(row[4:], rated(row[3].value, 0), strict=True):
            cell.value = rating
    book.save("0.xlsx")
    assert scores(capsys, "books 0.xlsx 1.csv") == scores(capsys, "study 0.csv 1.csv")


def test_a_sheet_as_people_save_it_scores_the_same(filled, capsys):
    header, *rows = rows_of("0.csv")
    rows = [[row[0].upper(), *row[1:4], *(f" {n},0" for n in row[4:]), "ok"] for row in rows]
    header = [*map(str.title, header), "Notes"]
    table = [row[::-1] for row in [header, *sorted(rows), [""] * 8]]
    save("saved.csv", [["My ratings"], [], *table], delimiter=";")
    assert scores(capsys, "study saved.csv 1.csv") == scores(capsys, "study 0.csv 1.csv")


def test_one_rater_has_no_agreement_and_a_copied_sheet_is_pointed_out(filled, capsys, caplog):
    assert set(scores(capsys, "study 0.csv")["agreement"]["fleiss_kappa"].values()) == {None}
    save("copy.csv", rows_of("0.csv"))
    scores(capsys, "study 0.csv copy.csv")
    assert "0.csv and copy.csv have the same ratings" in caplog.text


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: rows[2].__setitem__(4, "6"), "line 3: style is '6'; give a whole number"),
        (lambda rows: rows[2].__setitem__(5, "3.5"), "line 3: content is '3.5'"),
        (lambda rows: rows[2].pop(), "line 3: fluency is blank"),
        (lambda rows: rows[1].__setitem__(0, "r123"), "line 2: the key has no id 'r123'"),
        (lambda rows: rows.append(rows[1]), "is rated a second time"),
        (lambda rows: rows.pop(), "0.csv lacks 1 of the 5 rewrites"),
        (lambda rows: rows[0].__setitem__(5, "meaning"), "0.csv has no column 'content'; give"),
    ],
)
def test_a_faulty_sheet_is_refused(filled, capsys, spoil, message):
    spoil(rows := rows_of("0.csv"))
    save("0.csv", rows)
    assert styletx("score study 0.csv 1.csv") == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "key", "message"),
    [
        ("sheets data first --out study", None, "study exists, and may hold ratings"),
        ("score study 0.csv ./0.csv", None, "0.csv is given twice"),
        ("score 0.csv 1.csv", None, "0.csv/key.json is missing"),
        ("score study 0.csv", '{"format_version": 2}', "made by a newer"),
        (
            "score study 0.csv",
            '{"format_version": 1, "systems": ["a"], "sentences": []}',
            "damaged",
        ),
    ],
)
def test_other_mistakes(filled, capsys, arguments, key, message):
    if key:
        Path("study/key.json").write_text(key)
    assert styletx(arguments) == 1
    assert message in capsys.readouterr().err
