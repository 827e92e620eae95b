"""The measuring scripts, on a tiny run."""

import json
import re
import shlex
import shutil

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.edit import edit_stages
from tests.support.helpers import run
from tests.support.paths import ROOT

SCRIPTS = ROOT / "scripts"


def test_a_split_is_rewritten_in_both_directions(tiny_run, demo_data, tmp_path):
    run(f"python {SCRIPTS}/rewrite_split.py '{tiny_run}' {demo_data} {tmp_path} --no-rerank")
    model = StyleTransfer.load(tiny_run)
    for source, target in [model.styles, model.styles[::-1]]:
        texts = read_lines(demo_data / f"test.{source}")
        expected = model.transfer(texts, target, source=source, rerank=False)
        assert read_lines(tmp_path / f"{source}-{target}") == expected


def test_the_most_relevant_word_matters_more_than_a_random_one(tiny_run, demo_data):
    output = run(f"python {SCRIPTS}/check_relevance.py '{tiny_run}' {demo_data}").stdout
    relevant, random = map(float, re.findall(r"word: (\S+)", output))
    assert output.startswith("accuracy on 200 sentences")
    assert relevant > random


@pytest.mark.slow
def test_the_profiler_finds_each_part_of_a_round(tiny_run, tiny_data, tmp_path):
    folder, source = shutil.copytree(tiny_run, tmp_path / "run"), Source(tiny_data)
    *_, stage = edit_stages(Job(TrainingInput(source).read(), seed=1, minutes=None))
    flags = f"{shlex.join(stage.command[1:])} --save-dir profiled --no-save --round-size 16"
    output = run(f"python {SCRIPTS}/profile_round.py {flags} --max-epoch 1", cwd=folder).stdout
    figures = json.loads(output.splitlines()[-1])
    assert figures.pop("flops_per_token") > 0
    assert len(figures) == 3
    assert all(0 < share < 1 for share in figures.values())
