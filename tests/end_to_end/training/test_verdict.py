"""The verdicts of real runs."""

import pytest

from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.manifest import Manifest
from tests.support.helpers import run


def test_it_is_flagged_before_anything_runs(demo_data, tmp_path):
    result = run(f"styletx train {demo_data} --out {tmp_path} --minutes 1 --dry-run")
    assert "warning: --minutes 1 is too short" in result.stderr
    assert result.stderr.startswith("Route: a small model learns by the edit recipe, since")


def test_too_little_data_is_never_good(tiny_run):
    found = Manifest.load(tiny_run).verdict
    assert found["grade"] != "good"
    assert any("too little data" in finding["cause"] for finding in found["findings"])
    page = (tiny_run / "report.html").read_text("utf-8")
    assert f"Verdict: {found['grade']}" in page
    assert page.count("BLEU against the source") == 1


@pytest.mark.slow
def test_styles_that_are_alike_fail_and_the_model_says_so(demo_data, tmp_path):
    lines = read_lines(demo_data / "train.negative")
    for name, part in {"train.a": 0, "train.b": 1}.items():
        write_lines(tmp_path / "data" / name, lines[part:60:2])
        write_lines(tmp_path / "data" / name.replace("train", "valid"), lines[100 + part : 300 : 2])
    result = run(f"styletx train {tmp_path}/data --out {tmp_path}/run", check=False)
    ending = result.stderr
    assert (result.returncode, "error: the training failed" in ending) == (1, True)
    assert "Verdict: failed.\n- a classifier of the styles is near chance" in ending
    assert "Try:" not in ending
    run(f"styletx export {tmp_path}/run --out {tmp_path}/export")
    for name in ("run", "export"):
        warning = run(f"styletx transfer --model {tmp_path}/{name} --to a").stderr
        assert warning.startswith(f"warning: the training of {tmp_path}/{name} failed: a class")
