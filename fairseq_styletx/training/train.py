"""`train`: the one way from a user's data to a validated model."""

import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.files import as_private_as
from fairseq_styletx.storage.layout import REPORT
from fairseq_styletx.storage.manifest import FILE_NAME, Manifest
from fairseq_styletx.training.hardware import Hardware
from fairseq_styletx.training.inputs import DEFAULT_RECIPE, PRETRAINED, TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.catalogue import RECIPES
from fairseq_styletx.training.running.dry_run import script
from fairseq_styletx.training.running.stages import holding, new_manifest, run_stages
from fairseq_styletx.training.running.time_limit import too_short

DIFFERENCES = ("auto", "wording", "meaning")
MOST_WORKERS, LARGEST_SEED = 64, 10**9


class Training(NamedTuple):
    """What came of a run. `commands` is all of it as a shell script, and all that a dry run has."""

    commands: list[str]
    styles: Sequence[str] = ()
    grade: str | None = None
    findings: Sequence[str] = ()
    report: Path | None = None


def _check(
    recipe: str | None, minutes: float | None, seed: int, differ_by: str, workers: int
) -> None:
    for flag, holds, wanted in [
        ("recipe", recipe in (None, *RECIPES), f"one of {', '.join(RECIPES)}"),
        ("minutes", minutes is None or 1 <= minutes < float("inf"), "a number of at least 1"),
        ("seed", 0 <= seed <= LARGEST_SEED, f"from 0 to {LARGEST_SEED}"),
        ("workers", 1 <= workers <= MOST_WORKERS, f"from 1 to {MOST_WORKERS}"),
        ("differ-by", differ_by in DIFFERENCES, f"one of {', '.join(DIFFERENCES)}"),
    ]:
        if not holds:
            raise InputError(f"--{flag} must be {wanted}")


def _with_head_start(given: TrainingInput) -> TrainingInput:
    """The ready model writes too few pairs in an hour to teach a bare backbone to rewrite."""
    writer = given.writer
    if writer and not (writer.chat or given.from_model) and writer.style.language in ("", "en"):
        return replace(given, from_model="fast")
    return given


def train(
    data: str | Path,
    out: str | Path,
    *,
    recipe: str | None = None,
    minutes: float | None = None,
    seed: int = 1,
    differ_by: str = "auto",
    backbone: str | None = None,
    teacher: str | None = None,
    workers: int = 1,
    dry_run: bool = False,
    **reading: Any,
) -> Training:
    """Train a model in the folder `out`, or resume it there. Progress goes to standard error.

    The options are the flags of `styletx train`, with `_` for `-`. Those that say how to read
    `data` are the arguments of `TrainingInput.of`.
    """
    started, run = time.monotonic(), Path(out)
    _check(recipe, minutes, seed, differ_by, workers)
    if backbone and recipe not in (None, PRETRAINED):
        raise InputError(f"--backbone does not go with --recipe {recipe}; leave one out")
    given = TrainingInput.of(data, recipe=PRETRAINED if backbone else recipe, **reading)
    found = (given if backbone else _with_head_start(given)).read()
    if teacher and found.recipe != DEFAULT_RECIPE:
        raise InputError(f"--teacher goes with --recipe {DEFAULT_RECIPE}; leave one out")
    earlier = Manifest.load(run).settings.get("backbone") if (run / FILE_NAME).exists() else None
    hardware = Hardware.find(workers)
    job = Job(found, seed, minutes, differ_by, hardware, backbone, teacher, earlier, started)
    chosen = RECIPES[found.recipe](job)
    plan = chosen.plan(dry_run)
    if hurry := None if job.hardware.has_gpu else too_short(plan.stages, minutes):
        plan.warnings.append(hurry)
    introduction = [f"Route: {found.route}", *found.summary, *plan.notes]
    introduction += [f"warning: {warning}" for warning in plan.warnings]
    commands = script(plan.stages, minutes, run)
    if dry_run:
        print(*introduction, sep="\n", file=sys.stderr)
        return Training(commands)
    wanted = new_manifest({"recipe": found.recipe, **chosen.settings}, plan.stages)
    with as_private_as(found.given.paths), holding(run, wanted) as manifest:
        print(*introduction, sep="\n", file=sys.stderr)
        run_stages(plan.stages, manifest, run)
        report = chosen.validate(run, plan)
    print(*report.lines, sep="\n", file=sys.stderr)
    verdict = report.verdict
    findings = list(map(str, verdict.findings))
    return Training(commands, found.styles, verdict.grade, findings, run / REPORT)
