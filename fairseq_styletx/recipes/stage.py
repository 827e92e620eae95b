"""A stage is one command, run inside the run folder so that every path in it is relative."""

import math
import shlex
from dataclasses import dataclass
from pathlib import Path

import fairseq_styletx

# An absolute path works after an editable install too; the bare package name does not.
USER_DIR = str(Path(fairseq_styletx.__file__).parent)
COMMAND_START_SECONDS = 4
BIN = "bin"
CLASSIFIER = "classifier/checkpoint_best.pt"
LANGUAGE_MODEL = "language_model/checkpoint_best.pt"


@dataclass(frozen=True)
class Stage:
    """`seconds` is a rough guess at its time on one core. Only its ratio to the others' matters."""

    name: str
    command: list[str]
    seconds: float
    updates: int = 0
    # Files to delete first, because the command refuses to overwrite them.
    stale: tuple[str, ...] = ()

    @property
    def checkpoint(self) -> str:
        return f"{self.name}/checkpoint_best.pt"

    @property
    def last_checkpoint(self) -> str:
        return f"{self.name}/checkpoint_last.pt"

    @property
    def starts_from(self) -> str | None:
        flag = "--finetune-from-model"
        return self.command[self.command.index(flag) + 1] if flag in self.command else None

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


def training_stage(name: str, flags: str, schedule: Schedule, seed: int) -> Stage:
    common = f"""
        --optimizer two_rate_adam --clip-norm 5 --lr-scheduler budget_decay
        --batch-size {schedule.batch_size}
        --required-batch-size-multiple 1 --seed {seed}
        --max-epoch {schedule.epochs} --max-update {schedule.updates}
        --save-dir {name} --no-epoch-checkpoints --num-workers 0 --distributed-world-size 1
        --log-format json --log-interval 20
    """
    command = [
        "fairseq-train",
        BIN,
        "--user-dir",
        USER_DIR,
        *shlex.split(flags),
        *shlex.split(common),
    ]
    return Stage(name, command, COMMAND_START_SECONDS + schedule.seconds, schedule.updates)
