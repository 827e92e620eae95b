"""The light install, imitated by hiding what it lacks. CI also tries the real one."""

import re
import subprocess
import sys

import pytest

from tests.support.paths import ROOT
from tests.support.tiny_backbone import PAIRS

FULL = re.findall(r"(?m)^[\w-]+", (ROOT / "requirements.txt").read_text())
MODULES = {"pot": "ot", "scikit-learn": "sklearn"}
LACKING = [MODULES.get(name, name) for name in FULL]


def styletx(command, cwd, stdin=""):
    code = f"""
import sys
sys.modules.update(dict.fromkeys({LACKING}))
from fairseq_styletx.cli.main import main
sys.exit(main())
"""
    arguments = [sys.executable, "-c", code, *command.split()]
    return subprocess.run(arguments, input=stdin, capture_output=True, text=True, cwd=cwd)


def test_it_does_without_torch():
    assert {"torch", "fairseq", "transformers"} <= set(LACKING)


def test_it_rewrites_a_table(pairs_run, tmp_path):
    source, target, style = PAIRS[0]
    (tmp_path / "a.csv").write_text(f"id,text\n1,{source}\n")
    result = styletx(f"transfer a.csv --model {pairs_run}/model --to {style}", tmp_path)
    assert (result.stdout, result.stderr) == (f"id,text,rewrite\n1,{source},{target}\n", "")


@pytest.mark.parametrize(
    ("command", "advice"),
    [
        ("train data --out run", "styletx train needs the full install; in a clone, run: pip "),
        ("demo", "styletx demo needs the full install"),
        ("transfer --to positive --model small", "such as small, needs the full install"),
        ("transfer --to positive --backend torch", "--backend torch needs the full install"),
        ("transfer --to positive --out a.parquet", "pip install pyarrow"),
        ("transfer --to x --llm m", "--llm without --llm-url needs the full install"),
        ("transfer --to x --llm m --llm-url http://127.0.0.1/v1", "pip install openai"),
        ("transfer a.xlsx --to positive", "pip install openpyxl"),
    ],
)
def test_what_it_lacks_gets_one_line_with_the_command(command, advice, tmp_path):
    result = styletx(command, tmp_path)
    [line] = result.stderr.splitlines()
    assert (result.returncode, line.startswith("error: "), advice in line) == (1, True, True)
    assert list(tmp_path.iterdir()) == []
