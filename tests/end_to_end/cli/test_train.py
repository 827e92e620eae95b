"""`styletx train` and `styletx demo`."""

import shutil

import pytest

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.manifest import Manifest
from tests.support.helpers import refusal, run, shell, trained


def test_a_resume_with_other_settings_or_data_is_refused(tiny_run, tiny_data, three_style_data):
    assert "started with --seed 1" in refusal(
        f"styletx train {tiny_data} --out '{tiny_run}' --seed 2"
    )
    assert "started with other data" in refusal(
        f"styletx train {three_style_data} --out '{tiny_run}'"
    )


def test_training_never_writes_among_other_files(demo_data, tmp_path):
    write_lines(tmp_path / "notes", ["mine"])
    assert "holds other files" in refusal(f"styletx train {demo_data} --out {tmp_path}")
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


@pytest.fixture(scope="module")
def few_typed_lines(tmp_path_factory, three_style_data):
    folder = tmp_path_factory.mktemp("typed")
    for path in three_style_data.iterdir():
        typed = [line.replace(" .", ".").capitalize() for line in read_lines(path)[:25]]
        write_lines(folder / path.name, typed)
    return folder


@pytest.mark.slow
def test_the_dry_run_is_a_script_that_trains(few_typed_lines, tmp_path):
    train = f"styletx train {few_typed_lines} --out {tmp_path}/run --recipe sedae"
    script = run(f"{train} --dry-run").stdout
    assert not (tmp_path / "run").exists()
    shell(script)
    assert (tmp_path / "run/corpus/sentencepiece.model").exists()
    assert (tmp_path / "run/back_translation/checkpoint_best.pt").exists()


@pytest.mark.slow
def test_wst_trains_three_styles_under_a_time_limit(few_typed_lines, tmp_path):
    trained(f"styletx train {few_typed_lines} --out {tmp_path} --recipe wst --minutes 10")
    assert 0 < Manifest.load(tmp_path).seconds_allowed["transfer"] < 600
    assert StyleTransfer.load(tmp_path).styles == ["negative", "positive", "so-so"]


@pytest.mark.slow
def test_wst_learns_a_third_style(three_style_data, tmp_path):
    run(f"styletx train {three_style_data} --out {tmp_path} --recipe wst --minutes 10")
    model = StyleTransfer.load(tmp_path)
    assert model.transfer(["the soup was bland on monday ."], "so-so")[0].status == "rewritten"


@pytest.mark.slow
def test_the_demo_trains_on_the_corpus_in_its_folder_and_shows_both_directions(
    demo_data, tiny_data, tmp_path
):
    data = shutil.copytree(tiny_data, tmp_path / "data")
    held_out = [read_lines(shutil.copy2(p, data / p.name))[0] for p in demo_data.glob("test.*")]
    output = run(f"styletx demo --model fast --out {tmp_path}").stdout
    assert "to formal\n" in output and "to polite\n" in output
    assert "negative -> positive" in output
    assert "positive -> negative" in output
    assert all(f"{sentence}\n  -> " in output for sentence in held_out)
    assert Manifest.load(tmp_path / "run").unfinished == []


def test_the_demo_writes_a_table_of_both_styles(tmp_path):
    run(f"styletx demo --csv {tmp_path}/reviews.csv")
    texts = Source(tmp_path / "reviews.csv", text_column="review").read().train
    assert sorted(texts) == ["negative", "positive"]
