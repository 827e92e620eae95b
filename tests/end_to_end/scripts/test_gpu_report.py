"""The parts of `gpu_report.sh`, with small programs in the places of the slow ones."""

import json
import os
import re
import select
import subprocess
import sys
import time

import pytest

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import read_lines, write_lines
from gpu import environment, pack, papers, report
from gpu.curves import curves
from gpu.packing import UNUSED, write_archive
from gpu.steps import Runner, Step
from tests.support.paths import ROOT

# Requirements of the engine, the server, endpoints and binary tables, which no step uses.
LEFT_OUT = "fastapi ml-dtypes onnx onnxruntime openai openpyxl prometheus-client pyarrow uvicorn"


def later(seconds=60):
    return time.monotonic() + seconds


def names_in(*files):
    lines = [line for file in files for line in read_lines(ROOT / file)]
    return {found[0].lower().replace("_", "-") for x in lines if (found := re.match(r"[\w-]+", x))}


def test_the_pack_has_pinned_versions_of_all_that_is_required_and_not_left_out():
    packed = set(" ".join(pack.PACKAGES.values()).split())
    required = names_in("requirements.txt", "lite/requirements.txt")
    # torch itself needs jinja2.
    assert required - packed == {*LEFT_OUT.split(), "torch", "jinja2"}
    assert packed <= names_in("constraints.txt")


@pytest.mark.slow
def test_the_steps_import_nothing_that_is_left_out():
    modules = [name.replace("-", "_") for name in LEFT_OUT.split()]
    code = f"""
import sys
sys.modules.update(dict.fromkeys({modules}))
import fairseq_styletx.tasks, fairseq_styletx.training.validation.runs, fairseq_styletx.cli.demo
from gpu.inside import backbones, machine, ready, recipe, speed
"""
    paths = {"PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "scripts")])}
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | paths, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize(
    ("name", "is_unused"),
    [
        ("transformers/models/granite/modeling_granite.py", False),
        ("transformers/models/granitemoe/modeling_granitemoe.py", True),
        ("transformers/models/bert/configuration_bert.py", False),
        ("scipy/stats/tests/test_stats.py", True),
        ("numpy/testing/__init__.py", False),
        ("babel/locale-data/en.dat", False),
        ("babel/locale-data/en_GB.dat", True),
    ],
)
def test_which_files_of_a_library_are_left_out(name, is_unused):
    assert bool(UNUSED.fullmatch(name)) == is_unused


def small_pack(folder, **facts):
    """Its one command is in a `tabulate` of its own, and prints which `tqdm` it finds."""
    files = {
        pack.FACTS: json.dumps({"format_version": 1, "platform": pack.PLATFORM} | facts),
        "tabulate.py": "import sys, tqdm\ndef main():\n    print(tqdm.__file__, *sys.argv[1:])",
        "tabulate-1.dist-info/entry_points.txt": "[console_scripts]\ntry = tabulate:main",
    }
    for name, text in files.items():
        write_lines(folder / "site" / name, [text])
    write_archive(folder / pack.LIBRARIES, folder / "site", files)
    return folder


def test_a_packs_commands_find_its_libraries_first_and_then_the_machines(tmp_path):
    import tqdm

    commands = environment.unpack(small_pack(tmp_path), tmp_path / "a folder")
    done = subprocess.run([commands / "try", "a b"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == (f"{tqdm.__file__} a b\n", "")
    (commands / "try").unlink()
    assert environment.unpack(tmp_path, tmp_path / "a folder") == commands
    assert not (commands / "try").exists()


def test_a_pack_that_does_not_fit_is_refused(tmp_path, monkeypatch):
    def refused(match):
        with pytest.raises(InputError, match=match):
            environment.unpack(tmp_path, tmp_path / "environment")

    small_pack(tmp_path, platform="Python 3.9 on arm")
    refused("is for Python 3.9 on arm; pack with Python 3.1")
    small_pack(tmp_path, format_version=2)
    refused("made by a newer")
    archive = tmp_path / pack.LIBRARIES
    archive.write_bytes(archive.read_bytes()[:200])
    refused("is damaged; copy it again")
    monkeypatch.setitem(environment.LEAST_NUMERICS, "numpy", [99])
    refused("numerics.tar.xz is missing; run --pack")


def test_a_step_is_stopped_with_all_that_it_started(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    script = f"exec 3>{pipe}; sleep 600 & echo started; wait"
    step, runner = Step("slow", ["sh", "-c", script], tmp_path / "out"), Runner(os.environ)
    runner._has_time = lambda deadline: not (step.output.exists() and step.output.read_text())
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    assert runner.run(step, later()).status == "stopped"
    # A pipe ends when the last process that holds it has.
    assert select.select([reader], [], [], 60)[0] and os.read(reader, 1) == b""
    os.close(reader)
    assert Runner(os.environ).run(step, later(-1)).status == "not started"


def test_the_report_goes_on_past_a_failure(tmp_path, monkeypatch):
    scripts = {
        "machine": "echo a GPU",
        "edit": "echo half; echo '# broken' >&2; exit 3",
        "test-wst": "echo 1 skipped",
        "speed": "echo fast; echo noise >&2",
    }
    monkeypatch.setattr(
        report,
        "_step",
        lambda name, _, folder: Step(name, ["sh", "-c", scripts[name]], folder / name),
    )
    only = ["speed", "test-wst"]
    assert not report.write_report(Runner(os.environ), only, None, tmp_path, tmp_path, later())
    text = (tmp_path / "report.md").read_text()
    assert re.findall(r"\| ([\w-]+) \| (\w+) \| \d", text) == [
        ("machine", "passed"),
        ("edit", "failed"),
        ("test-wst", "skipped"),
        ("speed", "passed"),
    ]
    assert "## edit\n\n    half\n\n    # broken\n" in text
    assert text.endswith("## speed\n\n    fast\n")
    assert "noise" in (tmp_path / "report.log").read_text()


def logged(logger, message):
    return f"2000-01-01 00:00:00 | INFO | {logger} | {message}\n"


def validation(updates, loss):
    stats = {"epoch": 1, "valid_loss": loss, "valid_wps": "9", "valid_num_updates": str(updates)}
    return logged("valid", json.dumps(stats))


def test_the_curves_join_a_stages_slices():
    def start(stage):
        return logged("fairseq_cli.train", {"checkpoint": {"save_dir": f"run/{stage}"}})

    log = start("first") + logged("train_inner", '{"wps": "70"}') + validation(2, "5.0")
    log += validation(4, "4.5") + logged("valid", '{"epoch": 1, "val')
    log += start("first") + validation(4, "4.4") + start("second") + validation(2, "3.0")
    header = "| updates | epoch | loss | training tokens/s |\n| --- | --- | --- | --- |"
    assert list(curves(log)) == [
        f"## first: validation\n\n{header}\n| 2 | 1 | 5.0 | 70 |\n| 4 | 1 | 4.4 |  |",
        f"## second: validation\n\n{header}\n| 2 | 1 | 3.0 |  |",
    ]


def test_a_slice_goes_on_where_the_last_ended_and_only_with_the_same_input(tmp_path, monkeypatch):
    scripts = {
        "prepare": 'echo prepared; mkdir -p "$2"; touch "$2/checkpoint_last.pt"',
        "wst": 'mkdir "$1/wst" && { echo no memory >&2; exit 1; }; >"$1/wst/checkpoint_best.pt"',
        "rewrite": 'sed "s/^/$2 $3 /"',
    }
    for name, script in scripts.items():
        write_lines(tmp_path / f"examples/{name}.sh", ["#!/bin/sh", script])
        (tmp_path / f"examples/{name}.sh").chmod(0o700)
    for name in ("train.a", "train.b", "valid.a", "valid.b", "test.a"):
        write_lines(tmp_path / "data" / name, [name])
    monkeypatch.setattr(papers, "ROOT", tmp_path)

    def train(*flags, seconds=100):
        folders = tmp_path, tmp_path / "out"
        is_well = papers.train_slice(
            Runner(os.environ), ["wst"], tmp_path / "data", flags, *folders, later(seconds)
        )
        return is_well, read_lines(tmp_path / "out/wst.md")[2]

    assert train(seconds=0) == (False, "This slice reached no checkpoint; give more --minutes.")
    assert train() == (False, "A step failed.")
    assert "    no memory" in read_lines(tmp_path / "out/wst.md")
    assert train() == (True, "Training has finished.")
    assert read_lines(tmp_path / "out/wst.a-b") == ["wst b test.a"]
    assert read_lines(tmp_path / "out/wst.log").count("prepared") == 1
    with pytest.raises(InputError, match=r"begun with the flags \[\]"):
        train("--seed", "2")
    write_lines(tmp_path / "data/train.a", ["other"])
    with pytest.raises(InputError, match="begun with other data"):
        train()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--minutes nan", "--minutes must be"),
        ("-- --lr 1", "add --paper"),
        ("--paper wst --data .", "is no folder with train.<style>"),
        ("--pack --data .", "is no folder with train.<style>"),
    ],
)
def test_the_script_refuses_bad_flags_in_one_line(tmp_path, flags, message):
    done = subprocess.run(
        [ROOT / "scripts/gpu_report.sh", *flags.split()],
        cwd=tmp_path,
        env=os.environ | {"PYTHON": sys.executable},
        capture_output=True,
        text=True,
    )
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and line.startswith("error: ") and message in line
