"""Running one stage's command and following its log."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError

# Run as modules, so that the commands are this Python's whatever is on the PATH.
MODULES = {
    "styletx": "fairseq_styletx.cli.main",
    "fairseq-preprocess": "fairseq_cli.preprocess",
    "fairseq-train": "fairseq_cli.train",
}


class Record(NamedTuple):
    """One line of fairseq's log."""

    level: str
    logger: str
    message: str

    @property
    def stats(self) -> dict[str, str]:
        return json.loads(self.message)


def run_command(command: list[str], run: Path, log_path: Path) -> Iterator[Record]:
    """Run `command` in `run`, append its output to `log_path`, and yield what it logs."""
    log_path.parent.mkdir(exist_ok=True)
    with (
        log_path.open("a", encoding="utf-8", buffering=1) as log,
        subprocess.Popen(
            [sys.executable, "-m", MODULES[command[0]], *command[1:]],
            cwd=run,
            env={**os.environ, "PYTHONUTF8": "1", "LOGLEVEL": "INFO"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        log.write(f"$ {shlex.join(command)}\n")
        line = ""
        try:
            for line in process.stdout or []:
                log.write(line)
                fields = line.rstrip().split(" | ", 3)
                if len(fields) == 4:
                    yield Record(*fields[1:])
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        cause = line.strip().removeprefix("error: ")
        if process.returncode < 0:
            cause = f"killed by signal {-process.returncode}; run the same command to resume"
        raise InputError(f"{command[0]} failed: {cause} (see {log_path})")
