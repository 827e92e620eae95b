import pytest
from fairseq.checkpoint_utils import load_checkpoint_to_cpu

from fairseq_styletx.formats.lines import read_lines, write_lines
from tests.support.helpers import shell
from tests.support.papers import PAPERS_SETTINGS
from tests.support.paths import ROOT

EXAMPLES = ROOT / "examples"
# Where the scripts save each stage.
FOLDERS = {
    "denoising": "sedae_denoising",
    "back_translation": "sedae",
    "language_model": "language_model",
    "reconstruction": "wst_stage1",
    "transfer": "wst",
}


@pytest.mark.slow
def test_every_example_runs_with_the_papers_settings(demo_data, tmp_path):
    for name in ("train.negative", "train.positive", "valid.negative", "valid.positive"):
        write_lines(
            tmp_path / "data" / name, read_lines(demo_data / name)[: 40 if "train" in name else 4]
        )
    script = f"""
        {EXAMPLES}/prepare.sh data run --max-update 2
        {EXAMPLES}/sedae.sh run --max-update 2
        {EXAMPLES}/wst.sh run --max-update 2
        {EXAMPLES}/rewrite.sh run sedae positive < data/valid.negative > sedae
        {EXAMPLES}/rewrite.sh run wst positive < data/valid.negative > wst
    """
    shell(script, cwd=tmp_path)
    assert [len(read_lines(tmp_path / name)) for name in ("sedae", "wst")] == [4, 4]
    for stage, expected in PAPERS_SETTINGS.items():
        cfg = load_checkpoint_to_cpu(f"{tmp_path}/run/{FOLDERS[stage]}/checkpoint_last.pt")["cfg"]
        groups = ("task", "criterion", "optimization", "dataset")
        settings = {flag: value for group in groups for flag, value in cfg[group].items()}
        settings["arch"] = cfg["model"]["_name"]
        assert {flag: settings[flag] for flag in expected} == expected
