"""The model that ships with the package."""

import re
import subprocess
import sys

import pytest

from fairseq_styletx import InputError, StyleTransfer
from fairseq_styletx.storage.finding import SHIPPED
from tests.support.helpers import run

DICTIONARIES = "dict.negative.txt", "dict.positive.txt"


def test_it_flips_both_clauses():
    text = "The pasta was cold and the waiter was rude."
    output = run("styletx transfer --model small --to positive", text)
    assert output.stdout == "The pasta was delicious and the waiter was great.\n"
    assert output.stderr == ""


def test_raw_text_outlives_a_lower_cased_tokenised_model():
    result = StyleTransfer.load("small").transfer(
        "The pasta at Luigi's wasn't good. 🍝", to="positive"
    )
    assert re.fullmatch(r"The pasta at Luigi's was( very)? good\. 🍝", result)


def test_it_is_small_and_holds_only_weights_and_words():
    files = [path for path in SHIPPED["small"].rglob("*") if path.is_file()]
    assert sum(path.stat().st_size for path in files) <= 15_000_000
    others = {path.name for path in files if path.suffix != ".pt"}
    assert others == {"README.md", "card.json", "run.json", *DICTIONARIES}


def test_rewriting_spares_the_seconds_that_trainings_libraries_take_to_import():
    code = """
import sys
import pytest
from fairseq_styletx import InputError, StyleTransfer
StyleTransfer.load("small").transfer("The soup was cold.", "positive")
print([name for name in ("ot", "sklearn", "transformers", "torch") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "['torch']\n"


def test_a_list_of_styles_gets_a_message():
    with pytest.raises(InputError, match="name one style for each call"):
        StyleTransfer.load("small").transfer("Rude staff.", to=["positive"])
