"""What the commands write, and that they spoil nothing in doing so."""

import gzip
import shutil
import stat

import openpyxl
import pytest

from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.finding import SHIPPED
from tests.support.helpers import refusal, run
from tests.support.paths import FIRST_FORMAT_RUN

TRANSFER = "styletx transfer --model small --to positive"
BAD = "The pasta was cold and the waiter was rude."
GOOD = "The pasta was delicious and the waiter was great."


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_a_table_can_carry_status_and_confidence(tmp_path):
    (model := tmp_path / "model").mkdir()
    for path in SHIPPED["small"].iterdir():
        if path.name != "card.json":
            (model / path.name).symlink_to(path)
    # A weight of nothing gives even odds.
    Card(confidence={"intercept": 0.0}).save(model)
    (tmp_path / "a.csv").write_text(f"id,text\n007,{BAD}\n008,\n")
    run(f"{TRANSFER} a.csv --model model --status --out o.xlsx")
    header, first, second = openpyxl.load_workbook("o.xlsx").active.values
    assert header == ("id", "text", "rewrite", "status", "confidence")
    assert first == ("007", BAD, GOOD, "rewritten", 0.5)
    assert second[:4] == ("008", None, None, "skipped")
    assert "has a column 'rewrite' already" in refusal(f"{TRANSFER} o.xlsx")
    (model / "card.json").unlink()
    again = run(f"{TRANSFER} o.xlsx --model model --status --new-column b")
    assert again.stdout.splitlines()[:2] == [
        "\ufeffid,text,rewrite,status,confidence,b,b_status,b_confidence",
        f"007,{BAD},{GOOD},rewritten,0.5,{GOOD},rewritten,",
    ]


def test_a_missing_value_is_not_rewritten(tmp_path):
    cells = ["NaN", "None", "#N/A", "#DIV/0!", "\\N"]
    write_lines(tmp_path / "a.csv", ["text", *cells])
    assert run(f"{TRANSFER} a.csv").stdout.split() == ["text,rewrite", *(f"{c}," for c in cells)]


def test_text_keeps_its_line_endings_and_its_privacy(tmp_path):
    (source := tmp_path / "a.txt.gz").write_bytes(gzip.compress(f"\ufeff{BAD}\r\n\r\n".encode()))
    source.chmod(0o600)
    run(f"{TRANSFER} a.txt.gz --out b.txt.gz")
    assert gzip.decompress((tmp_path / "b.txt.gz").read_bytes()).decode() == f"\ufeff{GOOD}\r\n\r\n"
    assert mode(tmp_path / "b.txt.gz") == 0o600
    assert run(f"{TRANSFER} a.txt.gz").stdout == f"{GOOD}\n\n"


def test_lines_become_a_table_when_out_is_one(tmp_path):
    run(f"{TRANSFER} --strength 0 --out o.csv", "Cold, bad.\n")
    assert (tmp_path / "o.csv").read_bytes() == b'text,rewrite\r\n"Cold, bad.","Cold, bad."\r\n'


def test_a_table_may_be_replaced_by_its_copy(tmp_path):
    (path := tmp_path / "a.csv").write_text(f"text\n{BAD}\n")
    path.chmod(0o640)
    run(f"{TRANSFER} a.csv --out a.csv")
    assert (path.read_text(), mode(path)) == (f"text,rewrite\n{BAD},{GOOD}\n", 0o640)


@pytest.mark.parametrize(
    "command",
    [
        f"{TRANSFER} a.txt --out a.txt",
        f"{TRANSFER} a.txt --out link",
        f"{TRANSFER} --out a.txt < a.txt",
        f"{TRANSFER} a.txt >> a.txt",
        f"{TRANSFER} a.txt --text-column text --json --out a.txt",
        "styletx explain --model small --html a.txt < a.txt",
    ],
)
def test_the_input_is_never_written_over(tmp_path, command):
    (path := tmp_path / "a.txt").write_text(f"text\n{BAD}\n")
    (tmp_path / "link").symlink_to(path)
    assert "is both input and output" in refusal(f"sh -c '{command}'")
    assert path.read_text() == f"text\n{BAD}\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("a.txt --out o.txt", "a.txt, line 301: longer than 100,000"),
        ("--out o.txt", "standard input, line 301: longer than 100,000"),
        ("a.txt --text-column text", "a.txt, line 301: a text of over 100,000"),
        ("a.txt --out o.xls", ".xls files are not supported"),
        ("a.txt --json --out o.xlsx", "--json cannot fill o.xlsx"),
        ("a.txt --status", "--status adds columns to a table"),
    ],
)
def test_a_fault_is_found_before_the_model_is_loaded(tmp_path, flags, message):
    (tmp_path / "a.txt").write_text(text := "text\n" * 300 + "a" * 100_001)
    assert message in refusal(f"styletx transfer --model absent --to positive {flags}", text)
    assert [path.name for path in tmp_path.iterdir()] == ["a.txt"]


def write_styles(path, styles):
    write_lines(path, ["text,label", *(f"{s} number {n},{s}" for s in styles for n in range(30))])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("name", ["train.a", "valid.other", "all", "sentencepiece.model"])
def test_prepare_refuses_a_folder_with_a_users_file_in_the_way(tmp_path, name):
    write_styles(tmp_path / "t.csv", "ab")
    write_lines(tmp_path / "data" / name, ["mine"])
    message = refusal("styletx prepare t.csv --tokens subwords --out data")
    assert f"data/{name} was not written by prepare" in message
    assert contents(tmp_path / "data") == {name: b"mine\n"}


def test_prepare_replaces_its_own_files_and_leaves_none_stale(tmp_path):
    data = tmp_path / "data"
    write_styles(data / "train.csv", "abc")
    run("styletx prepare data/train.csv --tokens subwords --out data")
    (data / "train.c.partial").write_text("left by a kill")
    again = "styletx prepare data/train.csv --tokens words --styles a,b --out data"
    run(again)
    expected = "all names prepared.json train.a train.b train.csv valid.a valid.b"
    assert sorted(contents(data)) == expected.split()
    write_lines(data / "train.b", ["corrected"])
    before = contents(data)
    assert "train.b was not written by prepare, or was changed" in refusal(again)
    assert contents(data) == before


def test_export_leaves_out_a_surname_and_an_account_number(tmp_path):
    folder = shutil.copytree(FIRST_FORMAT_RUN, tmp_path / "run", ignore=lambda *_: ["corpus"])
    rows = [f"The soup was {s} on day {n}.,{s}" for s in ("good", "bad") for n in range(30)]
    rows += [f"We paid Kowalczyk {n} from 48213307.,bad" for n in range(6)]
    write_lines(tmp_path / "t.csv", ["text,label", *rows])
    run("styletx prepare t.csv --lower-case --out run/corpus")
    assert read_lines(folder / "corpus/names") == ["kowalczyk", "we"]
    result = run("styletx export run --out shared")
    exported = b"".join(path.read_bytes() for path in (tmp_path / "shared").rglob("*.*"))
    assert b"48213307" in (folder / "corpus/sentencepiece.model").read_bytes()
    assert (b"kowalczyk" in exported, b"48213307" in exported, b"soup" in exported) == (
        False,
        False,
        True,
    )
    assert "personal-looking words left out" in result.stderr
    assert not (tmp_path / "shared/corpus/names").exists()
