"""The default model. The slow tests download its real backbone."""

import json
import re

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.storage.finding import SHIPPED
from tests.support.helpers import run
from tests.support.paths import ROOT

README = (ROOT / "README.md").read_text("utf-8")


@pytest.fixture(scope="module")
def model():
    # By name, so that the small model cannot stand in.
    return StyleTransfer.load("ready")


def test_it_is_the_default_and_has_five_styles():
    styles = run("styletx styles").stdout.split()
    assert sorted(styles) == ["formal", "informal", "negative", "polite", "positive"]


def test_it_is_small_and_names_its_backbones_commit():
    assert sum(path.stat().st_size for path in SHIPPED["ready"].iterdir()) < 25_000_000
    settings = json.loads((SHIPPED["ready"] / "rewriter.json").read_text())
    assert re.fullmatch("[0-9a-f]{40}", settings["revision"])


@pytest.mark.slow
def test_the_readmes_first_examples_print_what_it_shows():
    examples = re.findall(r'\$ echo "(.*)" \| (styletx .*)\n(.*\n)', README)
    assert examples
    for text, command, shown in examples:
        assert run(command, text).stdout == shown


@pytest.mark.slow
def test_only_the_opinion_changes(model):
    text = "I paid $89.50 at https://example.com/shop and the lamp is terrible."
    result = model.transfer(text, "positive")
    assert [edit.before for edit in result.edits] == ["terrible"]
    assert model.transfer(result.text, "positive").status == "already_in_style"


@pytest.mark.slow
def test_a_kept_word_stays(model):
    result = model.transfer("The soup was cold and the waiter was rude.", "positive", keep="cold")
    assert "cold" in result and "rude" not in result


@pytest.mark.slow
def test_another_language_is_left_alone(model, caplog):
    text = "Die Suppe war kalt und der Kellner war sehr unfreundlich zu uns."
    assert model.transfer(text, "positive") == text
    assert "in the language 'de'" in caplog.text
