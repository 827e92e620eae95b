"""Running a recipe in a run folder, from wherever it last stopped."""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from fairseq_styletx.errors import InputError
from fairseq_styletx.recipes.course import Course
from fairseq_styletx.recipes.job import EXTENDING_SETTINGS, Job
from fairseq_styletx.recipes.stage import Stage
from fairseq_styletx.runner.process import run_command
from fairseq_styletx.runner.progress import Progress
from fairseq_styletx.runner.time_limit import budget_seconds, seconds_allowed
from fairseq_styletx.runs.manifest import FILE_NAME, Manifest

LOCK_NAME = ".lock"
SHOWN_METRICS = {
    "accuracy": "accuracy",
    "style_accuracy": "greedy output in style",
    "self_bleu": "its overlap with the source",
}


def plan(recipe_name: str, stages: list[Stage], job: Job | Course) -> Manifest:
    """The manifest of a run that has not started."""
    return Manifest(
        {"recipe": recipe_name, **job.settings},
        [stage.name for stage in stages],
        stages[-1].checkpoint,
        stages[-1].transfer_options,
        **{name: value for stage in stages for name, value in stage.provides.items()},
    )


def train(
    wanted: Manifest,
    stages: list[Stage],
    run: Path,
    introduction: Sequence[str],
    conclude: Callable[[], None] = lambda: None,
) -> None:
    """`introduction` is printed once the folder is accepted. `conclude` runs under its lock."""
    run.mkdir(parents=True, exist_ok=True)
    if not (run / FILE_NAME).exists() and any(path.name != LOCK_NAME for path in run.iterdir()):
        raise InputError(f"{run} holds other files; give --out a new or empty folder")
    try:
        with FileLock(run / LOCK_NAME, timeout=0):
            manifest = _resume(wanted, run)
            manifest.save(run)
            print(*introduction, sep="\n", file=sys.stderr)
            _run_stages(stages, manifest, run)
            conclude()
    except Timeout:
        raise InputError(f"another training is using {run}; wait for it or change --out") from None


def _resume(wanted: Manifest, run: Path) -> Manifest:
    if not (run / FILE_NAME).exists():
        return wanted
    found = Manifest.load(run)
    before = dict(found.settings)
    for name in wanted.settings.keys() & EXTENDING_SETTINGS:
        before[name] = before.get(name) or wanted.settings[name]
        # Unfinished stages may be given up. The setting stays on record, lest two be mixed.
        if not wanted.settings[name] and (found.unfinished or found.stages == wanted.stages):
            wanted = replace(wanted, settings=wanted.settings | {name: before[name]})
    for name, value in wanted.settings.items():
        if (old := before.get(name)) != value:
            change = f"no --{name}" if old is None else f"--{name} {old}"
            change = {"data": "other data", "gpu": "a GPU" if old else "no GPU"}.get(name, change)
            raise InputError(f"{run} was started with {change}; repeat that or change --out")
    if found.stages == wanted.stages:
        return found
    return replace(
        wanted,
        finished=found.finished,
        seconds_spent=found.seconds_spent,
        seconds_allowed=found.seconds_allowed,
    )


def _run_stages(stages: list[Stage], manifest: Manifest, run: Path) -> None:
    budget = budget_seconds(manifest.settings["minutes"])
    remaining = [stage for stage in stages if stage.name in manifest.unfinished]
    progress = Progress(stages, remaining, budget - sum(manifest.seconds_spent.values()))
    for place, stage in enumerate(remaining):
        started = time.monotonic() - manifest.seconds_spent.get(stage.name, 0)
        progress.update(stage, 0)
        for path in [path for pattern in stage.stale for path in run.glob(pattern)]:
            path.unlink()
        command, allowed = stage.command, math.inf
        if stage.updates and math.isfinite(budget):
            share = seconds_allowed(
                remaining[place:], budget - sum(manifest.seconds_spent.values())
            )
            allowed = manifest.seconds_allowed.setdefault(stage.name, share)
            command = stage.command_within(allowed, _clock(run, stage.starts_from))
        summary = ""
        log = run / "logs" / f"{stage.name}.log"
        records = run_command(command, run, log, stage.workers, stage.is_heard)
        for record in [] if has_all_updates(stage, run) else records:
            if record.level == "WARNING" and record.logger.startswith("fairseq_styletx"):
                print(f"warning: {record.message}", file=sys.stderr)
            elif record.logger == "train_inner":
                updates = int(record.stats["num_updates"])
                seconds = time.monotonic() - started
                progress.update(stage, min(1.0, max(updates / stage.updates, seconds / allowed)))
            elif record.logger in ("valid", "train"):
                summary = _summary(record.stats) or summary
                manifest.seconds_spent[stage.name] = time.monotonic() - started
                manifest.save(run)
        manifest.seconds_spent[stage.name] = time.monotonic() - started
        manifest.finished.append(stage.name)
        manifest.save(run)
        progress.finish(stage, manifest.seconds_spent[stage.name], summary)


def _summary(stats: dict[str, str]) -> str:
    """The scores of a validation, unless an earlier checkpoint stays the best."""
    for key, best in stats.items():
        if key.startswith("valid_best_") and stats[key.replace("_best", "", 1)] != best:
            return ""
    shown = [
        f"{title} {stats[f'valid_{name}']}"
        for name, title in SHOWN_METRICS.items()
        if f"valid_{name}" in stats
    ]
    return f" (validation: {', '.join(shown)})" if shown else ""


def has_all_updates(stage: Stage, run: Path) -> bool:
    """Whether a stage was stopped just after its last save. fairseq would make one update more."""
    return 0 < stage.updates <= updates_made(stage, run)


def updates_made(stage: Stage, run: Path) -> int:
    if not (run / stage.last_checkpoint).exists():
        return 0
    from fairseq_styletx.models.base import read_checkpoint

    state = read_checkpoint(run / stage.last_checkpoint)
    return state["optimizer_history"][-1]["num_updates"]


def _clock(run: Path, checkpoint: str | None) -> float:
    """The training time that fairseq recorded in a checkpoint."""
    if checkpoint is None:
        return 0.0
    from fairseq_styletx.models.base import read_checkpoint

    return read_checkpoint(run / checkpoint)["extra_state"]["previous_training_time"]
