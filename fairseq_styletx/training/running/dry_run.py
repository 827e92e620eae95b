"""A recipe as a shell script."""

import shlex
from pathlib import Path

from fairseq_styletx.training.recipes.stage import Stage
from fairseq_styletx.training.running.process import launched
from fairseq_styletx.training.running.time_limit import planned_seconds


def script(stages: list[Stage], minutes: float | None, run: Path) -> list[str]:
    """What `styletx train` runs. The time limits are the ones planned at the start."""
    folder = shlex.quote(str(run))
    lines = ["#!/bin/sh", "set -e", f"mkdir -p -- {folder}", f"cd -- {folder}"]
    shares = planned_seconds(stages, minutes)
    clocks: dict[str, float] = {}
    for stage in stages:
        command = stage.command
        if stage.name in shares:
            inherited = clocks[Path(stage.starts_from).parent.name] if stage.starts_from else 0.0
            command = stage.command_within(shares[stage.name], inherited)
            clocks[stage.name] = inherited + shares[stage.name]
        lines.append(shlex.join(launched(command, stage.workers)))
    return lines
