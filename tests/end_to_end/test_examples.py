import shlex
import shutil

import pytest
from fairseq.checkpoint_utils import load_checkpoint_to_cpu

from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.rewriters.small.loading import load_small
from fairseq_styletx.storage.finding import styles_of
from tests.support.helpers import refusal, run, shell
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


@pytest.fixture(scope="module")
def trained(shared, demo_data):
    """`data/`, and a `run/` of the scripts that has moved since."""

    def fill(folder):
        for path in demo_data.glob("*.*"):
            write_lines(
                folder / "data" / path.name, read_lines(path)[: 40 if "train" in path.name else 4]
            )
        script = f"""
            {EXAMPLES}/prepare.sh data first --max-update 2
            {EXAMPLES}/sedae.sh first --max-update 2
            {EXAMPLES}/wst.sh first --max-update 2
        """
        shell(script, cwd=folder)
        (folder / "first").rename(folder / "run")

    return shared("examples", fill)


def times(run_folder):
    files = [*run_folder.glob("*/*.pt"), *run_folder.glob("bin/*")]
    return {path.relative_to(run_folder): path.stat().st_mtime_ns for path in files}


@pytest.mark.parametrize(
    ("flags", "folders"),
    [
        ("", "language_model wst_stage1 wst"),
        ("--seed 1", "language_model wst_stage1 wst"),
        ("--seed=02", "language_model-seed2 wst_stage1-seed2 wst-seed2"),
        ("--name a --lr 1", "language_model-a wst_stage1-a wst-a"),
        ("--name a --stage wst --lr 1", "language_model wst_stage1 wst-a"),
        (
            "--name a --stage wst_stage1 --lr 1 --seed 3",
            "language_model-seed3 wst_stage1-a-seed3 wst-a-seed3",
        ),
    ],
)
def test_a_seed_or_a_variant_has_its_own_folders(flags, folders):
    printed = run(f"{EXAMPLES}/wst.sh 'a run' --dry-run {flags}").stdout
    commands = list(map(shlex.split, printed.splitlines()))
    folders = [f"a run/{name}" for name in folders.split()]
    assert [command[-1] for command in commands] == folders
    assert {f"{folder}/checkpoint_best.pt" for folder in folders[:2]} < set(commands[-1])


def test_a_flag_goes_to_every_stage_or_to_one():
    flags = "--patience 7 --stage sedae --no-refinement --stage sedae_denoising --word-drop 0.5"
    first, second = run(f"{EXAMPLES}/sedae.sh run --dry-run {flags}").stdout.splitlines()
    assert first.endswith("--patience 7 --word-drop 0.5 --seed 1 --save-dir run/sedae_denoising")
    assert second.endswith("--patience 7 --no-refinement --seed 1 --save-dir run/sedae")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("sedae.sh", "usage: sedae.sh RUN"),
        ("sedae.sh HERE", "run prepare.sh first"),
        ("sedae.sh HERE --stage wst", "give one of: sedae_denoising sedae"),
        ("sedae.sh HERE --seed two", "give a whole number"),
        ("sedae.sh HERE --name", "--name has no value"),
        ("sedae.sh HERE --name seed2", "the seed as --seed"),
        ("wst.sh HERE --save-dir x", "give --name"),
        ("prepare.sh HERE HERE/run", "needs a file train.<style>"),
        ("rewrite.sh HERE wst positive", "wst/checkpoint_best.pt does not exist"),
        ("generate.sh HERE wst", "run prepare.sh first"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(tmp_path, command, message):
    assert message in refusal(f"{EXAMPLES}/{command}".replace("HERE", str(tmp_path)))
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_generate_and_rewrite_agree(trained):
    script = f"""
        {EXAMPLES}/generate.sh run wst
        {EXAMPLES}/rewrite.sh run wst positive < data/test.negative
    """
    typed = shell(script, cwd=trained).stdout.splitlines()
    assert len(typed) == 4
    assert read_lines(trained / "run/wst/outputs/negative-positive") == typed


@pytest.mark.slow
def test_running_again_resumes_and_never_mixes_settings(trained, tmp_path):
    folder, data = tmp_path / "run", shutil.copytree(trained / "data", tmp_path / "data")
    shutil.copytree(trained / "run", folder, ignore=shutil.ignore_patterns("wst*", "language*"))
    before, sedae = times(folder), f"{EXAMPLES}/sedae.sh {folder} --max-update 2"
    shell(f"{EXAMPLES}/prepare.sh {data} {folder} --max-update 2; {sedae}")
    assert "other flags (--mle-weight 0.5)" in refusal(f"{sedae} --mle-weight 0.5")
    write_lines(data / "train.negative", ["other ."])
    assert "other sentences" in refusal(f"{EXAMPLES}/prepare.sh {data} {folder}")
    run(f"{sedae} --seed 2 --max-update 1")
    assert before.items() < times(folder).items()

    log = run(f"{sedae} --stage sedae --max-update 3").stdout
    assert "sedae/checkpoint_last.pt (epoch 1 @ 2 updates)" in log
    for name, expected in {"sedae": (1, 3), "sedae-seed2": (2, 1)}.items():
        state = load_checkpoint_to_cpu(f"{folder}/{name}/checkpoint_last.pt")
        assert (state["cfg"].common.seed, state["optimizer_history"][-1]["num_updates"]) == expected


@pytest.mark.slow
def test_the_scripts_take_a_stock_run(trained, tmp_path):
    folder, data, scripts = trained / "run", trained / "data", f"python {ROOT}/scripts"
    output = run(f"{scripts}/check_relevance.py {folder} {data}").stdout
    assert output.startswith("accuracy on 8 sentences")
    line = refusal(f"{scripts}/rewrite_split.py {folder} {data} {tmp_path}")
    assert f"give one of its models: {folder}/sedae, " in line
    run(f"{scripts}/rewrite_split.py {folder}/sedae {data} {tmp_path} --no-rerank")
    assert len(read_lines(tmp_path / "positive-negative")) == 4
    assert styles_of(folder / "wst") == ["negative", "positive"]
    options = load_small(folder / "wst").networks.options
    assert options.language_model == str(folder / "language_model/checkpoint_best.pt")


@pytest.mark.slow
def test_every_example_runs_with_the_papers_settings(trained):
    for stage, expected in PAPERS_SETTINGS.items():
        cfg = load_checkpoint_to_cpu(f"{trained}/run/{FOLDERS[stage]}/checkpoint_last.pt")["cfg"]
        groups = ("task", "criterion", "optimization", "dataset")
        settings = {flag: value for group in groups for flag, value in cfg[group].items()}
        settings["arch"] = cfg["model"]["_name"]
        assert {flag: settings[flag] for flag in expected} == expected
