"""A stage is one command, run inside the run folder so that every path in it is relative."""

import math
import shlex
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any

from fairseq_styletx.storage.adapter import WEIGHTS
from fairseq_styletx.storage.layout import BIN, MODEL
from fairseq_styletx.training.hardware import Hardware

# An absolute path works after an editable install too; the bare package name does not.
USER_DIR = str(Path(__file__).parents[2])
COMMAND_START_SECONDS = 4


@dataclass(frozen=True)
class Stage:
    """`seconds` is a rough guess at its time on one core. Only its ratio to the others' matters."""

    name: str
    command: list[str]
    seconds: float
    updates: int = 0
    # Patterns of files to delete first, because the command refuses to overwrite them.
    stale: tuple[str, ...] = ()
    # Multiplies its claim to a share of a time limit.
    priority: float = 1
    workers: int = 1
    keeps_last: bool = False
    # Of a time limit, what it takes outside fairseq's clock beyond the usual, or leaves for later.
    reserved: float = 0
    # Cut to fewer than these, it cannot have learnt its part.
    enough_updates: int = 100
    # Does in this process what the command would, given the run's folder.
    action: Callable[[Path], object] | None = field(default=None, compare=False)
    # How its model rewrites, if it is the last stage.
    transfer_options: dict[str, float] = field(default_factory=dict)
    # The fields of the run's manifest that tell where its other products are.
    provides: dict[str, Any] = field(default_factory=dict)

    @property
    def checkpoint(self) -> str:
        if self.name == MODEL:
            return f"{MODEL}/{WEIGHTS}"
        return self.last_checkpoint if self.keeps_last else f"{self.name}/checkpoint_best.pt"

    @property
    def last_checkpoint(self) -> str:
        return f"{self.name}/checkpoint_last.pt"

    @property
    def starts_from(self) -> str | None:
        return next(iter(self.values_of("--finetune-from-model")), None)

    def is_starved_at(self, updates: float) -> bool:
        """A stage that was planned short is so for lack of data, which is another fault."""
        return updates < min(self.enough_updates, self.updates / 2)

    def values_of(self, flag: str) -> list[str]:
        return [value for name, value in pairwise(self.command) if name == flag]

    def command_within(self, seconds: float, inherited_seconds: float) -> list[str]:
        """The command, told to finish in time.

        fairseq starts a fine-tuned model's clock at the time its starting checkpoint took.
        """
        hours = (inherited_seconds + seconds) / 3600
        return [
            *self.command,
            "--decay-seconds",
            f"{seconds:.1f}",
            "--stop-time-hours",
            f"{hours:.5f}",
        ]


@dataclass(frozen=True)
class Schedule:
    """So many epochs, each over a sample of the corpus."""

    epochs: int
    round_size: int
    batch_size: int
    seconds: float
    pairs_per_sentence: float = 1

    @property
    def updates(self) -> int:
        return self.epochs * math.ceil(self.pairs_per_sentence * self.round_size / self.batch_size)


def training_stage(
    name: str,
    flags: str,
    schedule: Schedule,
    seed: int,
    hardware: Hardware,
    data: str = BIN,
    clip_norm: float = 5,
) -> Stage:
    common = f"""
        --optimizer two_rate_adam --clip-norm {clip_norm} --lr-scheduler budget_decay
        --batch-size {math.ceil(schedule.batch_size / hardware.workers)}
        --required-batch-size-multiple 1 --seed {seed}
        --max-epoch {schedule.epochs} --max-update {schedule.updates}
        --save-dir {name} --no-epoch-checkpoints --num-workers 0 {hardware.flags}
        --log-format json --log-interval 20
    """
    command = ["fairseq-train", data, "--user-dir", USER_DIR, *shlex.split(f"{flags} {common}")]
    seconds = COMMAND_START_SECONDS + schedule.seconds
    return Stage(name, command, seconds, schedule.updates, workers=hardware.workers)
