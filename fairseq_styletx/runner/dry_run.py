"""A recipe as a shell script."""

import shlex
from pathlib import Path

from fairseq_styletx.recipes.catalogue import RECIPES
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.runner.process import launched
from fairseq_styletx.runner.time_limit import UNTIMED_SECONDS, budget_seconds, seconds_allowed


def script(recipe_name: str, job: Job, run: Path) -> list[str]:
    """What `styletx train` runs. The time limits are the ones planned at the start."""
    stages = RECIPES[recipe_name](job)
    folder = shlex.quote(str(run))
    lines = ["#!/bin/sh", "set -e", f"mkdir -p -- {folder}", f"cd -- {folder}"]
    seconds_left = budget_seconds(job.minutes)
    clocks: dict[str, float] = {}
    for place, stage in enumerate(stages):
        command, seconds = stage.command, stage.seconds
        if job.minutes and stage.updates:
            allowed = seconds_allowed(stages[place:], seconds_left)
            inherited = clocks[Path(stage.starts_from).parent.name] if stage.starts_from else 0.0
            command, seconds = stage.command_within(allowed, inherited), allowed + UNTIMED_SECONDS
            clocks[stage.name] = inherited + allowed
        seconds_left -= seconds
        lines.append(shlex.join(launched(command, stage.workers)))
    return lines
