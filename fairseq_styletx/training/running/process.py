"""Running one stage's command and following its log."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.log import LogLine

# Run as modules, so that the commands are this Python's whatever is on the PATH.
MODULES = {
    "fairseq-preprocess": "fairseq_cli.preprocess",
    "fairseq-train": "fairseq_cli.train",
    "torchrun": "torch.distributed.run",
}
# Port 0 takes any free one.
TORCHRUN = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]


def launched(command: list[str], workers: int) -> list[str]:
    """The command as it is typed to run in several processes of one machine."""
    if workers == 1:
        return command
    return ["torchrun", *TORCHRUN, f"--nproc-per-node={workers}", "--no-python", *command]


def _python_command(command: list[str], workers: int) -> list[str]:
    # By its path, since fairseq registers nothing from a package that is imported already.
    python = [sys.executable, str(Path(__file__).with_name("exit_with_parent.py"))]
    name, *arguments = command
    if workers == 1:
        return [*python, str(os.getpid()), MODULES[name], *arguments]
    return _python_command(launched(_python_command(command, 1), workers), 1)


def run_command(
    command: list[str], run: Path, log_path: Path, workers: int = 1
) -> Iterator[LogLine]:
    """Run `command` in `run`, append its output to `log_path`, and yield what it logs."""
    log_path.parent.mkdir(exist_ok=True)
    with (
        log_path.open("a", encoding="utf-8", buffering=1) as log,
        subprocess.Popen(
            _python_command(command, workers),
            cwd=run,
            env={**os.environ, "PYTHONUTF8": "1", "LOGLEVEL": "INFO"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as process,
    ):
        log.write(f"$ {shlex.join(launched(command, workers))}\n")
        line = reported = ""
        try:
            for line in process.stdout or []:
                log.write(line)
                reported = reported or "".join(re.findall(r"^(?:\[rank\d+\]: )?error: (.*)", line))
                if record := LogLine.parse(line):
                    yield record
            process.wait()
        finally:
            process.kill()
    if process.returncode:
        cause = reported or line.strip()
        if process.returncode < 0:
            cause = f"killed by signal {-process.returncode}; run the same command to resume"
        raise InputError(f"{command[0]} failed: {cause} (see {log_path})")
