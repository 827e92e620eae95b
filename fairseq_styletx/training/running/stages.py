"""Running a recipe in a run folder, from wherever it last stopped."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from tqdm import tqdm

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.log import LogLine
from fairseq_styletx.storage.manifest import FILE_NAME, Manifest
from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.running.process import run_command
from fairseq_styletx.training.running.progress import Progress
from fairseq_styletx.training.running.time_limit import (
    budget_seconds,
    planned_seconds,
    seconds_allowed,
)

LOCK_NAME = ".lock"
# Settings that only add stages at the end, so that a run can take them up later.
EXTENDING_SETTINGS = ("teacher",)
SHOWN_METRICS = {
    "accuracy": "accuracy",
    "style_accuracy": "greedy output in style",
    "self_bleu": "its overlap with the source",
}


def new_manifest(settings: dict[str, Any], stages: list[Stage]) -> Manifest:
    """Of a run that has not started."""
    return Manifest(
        settings,
        [stage.name for stage in stages],
        stages[-1].checkpoint,
        stages[-1].transfer_options,
        **{name: value for stage in stages for name, value in stage.provides.items()},
    )


@contextmanager
def holding(run: Path, wanted: Manifest) -> Iterator[Manifest]:
    """Lock a run's folder, and give its manifest: `wanted`, or one that can be resumed as that."""
    run.mkdir(parents=True, exist_ok=True)
    if not (run / FILE_NAME).exists() and any(path.name != LOCK_NAME for path in run.iterdir()):
        raise InputError(f"{run} holds other files; give --out a new or empty folder")
    try:
        with FileLock(run / LOCK_NAME, timeout=0):
            manifest = _resume(wanted, run)
            manifest.save(run)
            yield manifest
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


def run_stages(stages: list[Stage], manifest: Manifest, run: Path) -> None:
    if not (remaining := [stage for stage in stages if stage.name in manifest.unfinished]):
        return
    shares = planned_seconds(stages, manifest.settings["minutes"])
    expected = {
        stage.name: min(stage.seconds, shares.get(stage.name, math.inf)) for stage in stages
    }
    with closing(Progress(expected, remaining[0])) as progress:
        for place in range(len(remaining)):
            _run_first(remaining[place:], manifest, run, progress)


def _run_first(remaining: list[Stage], manifest: Manifest, run: Path, progress: Progress) -> None:
    stage, budget = remaining[0], budget_seconds(manifest.settings["minutes"])
    started = time.monotonic() - manifest.seconds_spent.get(stage.name, 0)
    progress.update(stage, 0)
    command, allowed, summary = stage.command, math.inf, ""
    if stage.updates and math.isfinite(budget):
        share = seconds_allowed(remaining, budget - sum(manifest.seconds_spent.values()))
        allowed = manifest.seconds_allowed.setdefault(stage.name, share)
        command = stage.command_within(allowed, _clock(run, stage.starts_from))
    for record in run_stage(replace(stage, command=command), run, run / f"logs/{stage.name}.log"):
        if record.level == "WARNING" and record.logger.startswith("fairseq_styletx"):
            tqdm.write(f"warning: {record.message}", sys.stderr)
        elif record.logger == "train_inner":
            updates, seconds = int(record.stats["num_updates"]), time.monotonic() - started
            progress.update(stage, min(1.0, max(updates / stage.updates, seconds / allowed)))
        elif record.logger in ("valid", "train"):
            summary = _summary(record.stats) or summary
            manifest.seconds_spent[stage.name] = time.monotonic() - started
            manifest.save(run)
    manifest.seconds_spent[stage.name] = time.monotonic() - started
    manifest.finished.append(stage.name)
    manifest.save(run)
    progress.finish(stage, manifest.seconds_spent[stage.name], summary)


def run_stage(stage: Stage, run: Path, log: Path) -> Iterator[LogLine]:
    """Yields what fairseq logs meanwhile."""
    for path in [path for pattern in stage.stale for path in run.glob(pattern)]:
        path.unlink()
    if stage.action:
        stage.action(run)
    # Stopped just after its last save, fairseq would make one update more.
    elif not 0 < stage.updates <= updates_made(stage, run):
        yield from run_command(stage.command, run, log, stage.workers)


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
