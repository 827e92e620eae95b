"""The tutorial's small model, and all that raw text needs, on its run and on a saved one."""

import copy
import csv
import json
import os
import pty
import re
import shlex
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.validation.runs import validate_small
from tests.support.helpers import STYLE_WORDS, printed, refusal, run, stock_command
from tests.support.paths import FIRST_FORMAT_RUN, ROOT

TUTORIAL = ROOT / "docs/tutorial.md"
BIN = Path(sys.executable).parent
GOOD = f"(?:{'|'.join(STYLE_WORDS['positive'])})"
MARKUP = "<script>alert(1)</script> <img src=x>"


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    folder, outputs = tmp_path_factory.mktemp("tutorial"), []
    _, text = TUTORIAL.read_text("utf-8").split("## Labelled texts, for a small model")
    for language, code in re.findall(r"```(sh|python)\n(.*?)```", text, re.S):
        command = [language, "-ec" if language == "sh" else "-c", code]
        outputs.append(run(shlex.join(command), cwd=folder))
    return SimpleNamespace(folder=folder, run=folder / "run", outputs=outputs)


@pytest.fixture(scope="module", params=["saved", pytest.param("tutorial", marks=pytest.mark.slow)])
def raw_run(request):
    return FIRST_FORMAT_RUN if request.param == "saved" else request.getfixturevalue("tutorial").run


@pytest.fixture(scope="module")
def model(raw_run):
    return StyleTransfer.load(raw_run)


def parsed(page):
    class Page(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append(tag)
            assert not {"src", "href"} & dict(attributes).keys()

        def handle_data(self, data):
            texts.append(data)

    tags, texts = [], []
    Page().feed(page)
    return tags, "".join(texts)


@pytest.mark.slow
def test_the_tutorial_does_what_it_says(tutorial):
    _, trained, typed, _, explained, python = tutorial.outputs
    assert "Dropped repeated sentences" in trained.stderr
    assert "warning" not in trained.stderr
    assert "Verdict: good." in trained.stderr
    assert re.fullmatch(rf"The soup at Luigi's was {GOOD}\. 😕\n", typed.stdout)
    assert re.search(rf"negative .* rude\[\+.*\n-> positive .* {GOOD}\[\+", explained.stdout)
    assert re.match(rf"The soup was {GOOD} on Monday\. \[Edit\(start=13, end=18", python.stdout)


@pytest.mark.slow
def test_a_table_gets_a_column_and_keeps_the_others(tutorial):
    before, after = (
        list(csv.reader((tutorial.folder / name).read_text().splitlines()))
        for name in ("some.csv", "rewritten.csv")
    )
    assert [row[:-1] for row in after] == before
    assert after[0][-1] == "rewrite"
    flipped = [not STYLE_WORDS["negative"] & set(re.findall(r"\w+", r[3])) for r in after[1:]]
    assert sum(flipped) >= 45
    assert all(row[3] == row[1] for row in after if row[2] == "positive")


def test_a_paragraph_is_rewritten_sentence_by_sentence(model):
    text = "  The rice was tasty on Friday.\nOur chef Zoë was very RUDE.  "
    result = model.transfer(text, "positive")
    assert [(s.style, s.status) for s in result.sentences] == [
        ("positive", "already_in_style"),
        ("negative", "rewritten"),
    ]
    [edit] = result.edits
    assert edit == Edit(54, 58, "RUDE", edit.after.upper())
    assert edit.after.lower() in STYLE_WORDS["positive"]
    assert result == apply_edits(text, result.edits) == copy.deepcopy(result).text
    assert model.transfer(text, "positive", keep="rude").count("RUDE") == 1


UNICODE = st.text(st.sampled_from("The soup was bland. \n\r\u2028😀") | st.characters())


@given(st.lists(UNICODE, max_size=4))
def test_at_strength_zero_any_text_returns_unchanged(model, texts):
    assert model.transfer(texts, "positive", strength=0) == texts


LINES = st.text(
    st.sampled_from("The soup was bland. \x0b\x0c\x1c\x85\u2028😀")
    | st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff")
)


@settings(max_examples=4)
@given(st.lists(LINES, min_size=30, max_size=40))
def test_lines_out_equal_lines_in(raw_run, lines):
    text = "".join(f"{line}\n" for line in lines)
    command = f"styletx transfer --model {raw_run} --to positive"
    assert run(f"{command} --strength 0", text).stdout == text
    assert run(f"{command} --from negative", text).stdout.count("\n") == len(lines)


def test_json_gives_scores_and_edits(raw_run):
    command = f"styletx transfer --model {raw_run} --to positive --json --encoding cp1252"
    record = json.loads(run(command, b"Caf\xe9. The soup was stale on Monday.").stdout)
    assert Edit(**record["edits"][-1] | {"after": ""}) == Edit(19, 24, "stale", "")
    assert record["sentences"][1]["rewrites"][0]["probability"] > 0.9
    assert "line 1: not UTF-8" in refusal(command.replace("cp1252", "utf8"), b"Caf\xe9")


def test_a_terminal_gets_a_prompt_and_each_line_is_answered_before_the_next(raw_run):
    keyboard, terminal = pty.openpty()
    command = [BIN / "styletx", "transfer", "--model", raw_run, "--to", "positive"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, stdin=terminal, text=True, **pipes) as process:
        os.write(keyboard, b"The soup was stale on Monday.\n")
        assert re.fullmatch(rf"The soup was {GOOD} on Monday\.\n", process.stdout.readline())
        os.write(keyboard, b"\x04")
        assert process.stderr.read().endswith("Ctrl-D ends.\n> > \n")


def test_markup_stays_text_in_every_page(tiny_run, tmp_path):
    folder, data = shutil.copytree(tiny_run, tmp_path / "run"), tmp_path / "data"
    model = StyleTransfer.load(folder)
    # As code, since a bare script is no part of a sentence and so is not explained.
    text = f"The soup was stale `{MARKUP}`"
    for style in model.styles:
        write_lines(data / f"{style}.txt", [f"{text} {style} {n}" for n in range(20)])
    validate_small(folder, Job(TrainingInput(Source(data)).read(), 1, None), [], [MARKUP])
    explanation = model.explain(text)
    for page in [
        explanation.as_html(),
        explanation._repr_html_(),
        model.transfer([text], "positive", keep=MARKUP)._repr_html_(),
        (folder / "report.html").read_text("utf-8"),
    ]:
        tags, shown = parsed(page)
        assert "<script>alert(1)" in shown
        assert "<img src=x>" in shown
        assert not {"script", "img"} & set(tags)
    assert tags.count("svg") == 9


def test_the_stock_commands_read_subwords(raw_run):
    checkpoint = raw_run / "back_translation/checkpoint_best.pt"
    command = stock_command("interactive", raw_run / "bin", checkpoint, "--target-style positive")
    bpe = f"--bpe sentencepiece --sentencepiece-model {raw_run}/corpus/sentencepiece.model"
    [output] = printed(run(f"{command} {bpe}", "The soup at Żółć was bland.").stdout, "D")
    assert re.fullmatch(rf"the soup at żółć was {GOOD}\.", output)
    assert "add --bpe sentencepiece" in refusal(command, "The soup was bland.")


def test_an_exported_model_is_small_and_rewrites_alike(raw_run, model, tmp_path):
    run(f"styletx export {raw_run} --out {tmp_path}")
    texts = ["The soup was stale on Monday.", "I hated the rice we had on Friday."]
    assert StyleTransfer.load(tmp_path).transfer(texts, "positive") == model.transfer(
        texts, "positive"
    )
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert len(files) == 8
    assert not any(str(raw_run.parents[1]).encode() in path.read_bytes() for path in files)
    assert "holds other files" in refusal(f"styletx export {raw_run} --out {tmp_path}")
