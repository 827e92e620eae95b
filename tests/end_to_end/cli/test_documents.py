import json

import pytest

from tests.support.documents import body_of, paragraph, run_of, write_word
from tests.support.helpers import refusal, run

SMALL = "styletx transfer --model small --to positive"
PAGE = "# Notes\n\n```\nThe waiter was rude.\n```\n\nThe waiter\nwas rude.\n"


def test_a_document_is_printed_or_shown_as_changes(tmp_path):
    (tmp_path / "a.md").write_text(PAGE)
    record = json.loads(run(f"{SMALL} {tmp_path}/a.md --json").stdout)
    [edit] = record["edits"]
    assert (edit["before"], edit["start"]) == ("rude", PAGE.rindex("rude"))
    shown = run(f"{SMALL} {tmp_path}/a.md --diff --out {tmp_path}/b.md").stdout
    assert f"line 7: The waiter was [-rude-]{{+{edit['after']}+}}.\n" in shown
    assert (
        (tmp_path / "b.md").read_text() == record["text"] == run(f"{SMALL} {tmp_path}/a.md").stdout
    )


def test_a_word_file_gets_revisions(tmp_path):
    write_word(tmp_path / "a.docx", paragraph(run_of("The waiter was rude.")))
    assert "give --out FILE.docx" in refusal(f"{SMALL} {tmp_path}/a.docx")
    run(f"{SMALL} {tmp_path}/a.docx --out {tmp_path}/b.docx --track-changes")
    assert body_of(tmp_path / "b.docx").findtext(".//{*}delText") == "rude"


@pytest.mark.parametrize("name", ["a.po", "a.SRT", "a.tex", "a.py"])
def test_other_syntaxes_are_refused_by_name(tmp_path, name):
    (tmp_path / name).write_text('msgid "x"\n')
    assert "give --lines" in refusal(f"{SMALL} {tmp_path}/{name}")


def test_where_it_is_unclear_both_ways_are_named_and_work(tmp_path):
    (tmp_path / "a.txt").write_text("ok\nwhy not\nsee you\nfine by me\n")
    message = refusal(f"{SMALL} {tmp_path}/a.txt")
    assert "--document" in message and "--lines" in message
    counts = [
        run(f"{SMALL} {tmp_path}/a.txt --json --{way}").stdout.count("\n")
        for way in ("document", "lines")
    ]
    assert counts == [1, 4]


def test_a_held_back_passage_is_shown_with_its_reason(pairs_run):
    command = f"styletx transfer --model {pairs_run}/model --to positive --diff --min-confidence 1"
    assert run(command, "The soup was cold.").stdout.splitlines() == [
        "line 1, held back, as it has too little confidence",
        "  typed: The soup was cold.",
        "  tried: The soup was hot.",
    ]
