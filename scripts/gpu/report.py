"""The report: which steps it has, how they share the time, and its two files."""

import re
import tempfile
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from gpu.steps import (
    NOT_STARTED,
    PASSED,
    Outcome,
    Runner,
    Step,
    cores,
    last_lines,
    summary,
    write_text,
)

SMALL_RECIPES = ("edit", "sedae", "wst")
SKIPPED = "skipped"
# The machine's own plugins are left out. The tests fork their commands, which a process cannot do
# once it has asked CUDA itself for a GPU.
PYTEST = """
    env PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTORCH_NVML_BASED_CUDA_CHECK=1 STYLETX_REHEARSE=1
    python -m pytest tests/end_to_end/training/test_gpu.py -q --tb=short -p no:cacheprovider
"""
# Steps that run side by side, and the share of the time by which they must have ended.
# Those that are timed have the GPU to themselves.
ROUNDS = [
    (["machine"], 0.2),
    (
        [
            *SMALL_RECIPES,
            "pretrained",
            "tests",
            *(f"test-{recipe}" for recipe in SMALL_RECIPES),
            "backbones",
        ],
        0.65,
    ),
    (["ready"], 0.8),
    (["speed"], 1.0),
]
NAMES = [name for names, _ in ROUNDS for name in names]
NEEDS = {"ready": "backbones", "speed": "edit"}
SHOWN_OUTPUT = 80


def _step(name: str, data: Path | None, scratch: Path) -> Step:
    command: list[str | Path]
    if name.startswith("test"):
        recipe = name.partition("-")[2]
        chosen = f"each_recipe and {recipe}" if recipe else "not each_recipe"
        command = [*PYTEST.split(), "-k", chosen, f"--basetemp={scratch / name}"]
    elif name in (*SMALL_RECIPES, "pretrained"):
        command = ["python", "-m", "gpu.inside.recipe", scratch, name]
    else:
        command = ["python", "-m", f"gpu.inside.{name}", scratch]
        command += [data] if data and name == "machine" else []
    return Step(name, command, scratch / f"{name}.out")


def _write(outcomes: Sequence[Outcome], seconds: float, out: Path) -> None:
    parts = ["# GPU report", summary(outcomes), f"{seconds:.0f} seconds in all."]
    for outcome in outcomes:
        errors = "" if outcome.status == PASSED else last_lines(outcome.errors)
        if (output := last_lines(outcome.output, SHOWN_OUTPUT)) or errors:
            parts += [f"## {outcome.name}", output, errors]
    write_text(out / "report.md", *parts)
    write_text(out / "report.log", *(f"==> {o.name}\n{o.output}\n{o.errors}" for o in outcomes))


def write_report(
    runner: Runner, only: Collection[str], data: Path | None, work: Path, out: Path, deadline: float
) -> bool:
    """It is written anew after every step. Returns whether none failed or was cut short."""
    wanted = {"machine", *only, *(NEEDS[name] for name in only if name in NEEDS)}
    outcomes = {name: Outcome(name, NOT_STARTED) for name in NAMES if name in wanted}
    started = time.monotonic()
    with tempfile.TemporaryDirectory(prefix="report_", dir=work) as scratch:
        for names, share in ROUNDS:
            steps = [_step(name, data, Path(scratch)) for name in names if name in wanted]
            for outcome in runner.run_together(
                steps, started + share * (deadline - started), cores()
            ):
                if outcome.status == PASSED and re.search(r"(?m)^\d+ skipped", outcome.output):
                    outcome = outcome._replace(status=SKIPPED)
                outcomes[outcome.name] = outcome
                _write(list(outcomes.values()), time.monotonic() - started, out)
    print(f"The report is {out / 'report.md'}")
    return all(outcome.status in (PASSED, SKIPPED) for outcome in outcomes.values())
