"""Running commands against a deadline, whatever becomes of each."""

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.storage.files import replacing
from gpu.pack import ROOT

PASSED, FAILED, STOPPED, NOT_STARTED = "passed", "failed", "stopped", "not started"
POLL_SECONDS = 0.1
# Of a failed step's log, in a report.
SHOWN_LINES, SHOWN_WIDTH = 30, 300


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Step(NamedTuple):
    """Its standard output is added to the file `output`, where a kill does not lose it."""

    name: str
    command: Sequence[str | Path]
    output: Path
    stdin: Path = Path(os.devnull)


class Outcome(NamedTuple):
    """`output` is what this run added to the step's, and `errors` its standard error."""

    name: str
    status: str
    seconds: float = 0
    output: str = ""
    errors: str = ""


class Runner:
    def __init__(self, variables: Mapping[str, str]) -> None:
        self.variables, self._stopping = dict(variables), threading.Event()

    def stop_on_signals(self) -> None:
        """Ctrl-C, or a scheduler's notice, then still leaves a report."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *unused: self._stopping.set())

    def _has_time(self, deadline: float) -> bool:
        return time.monotonic() < deadline and not self._stopping.is_set()

    def run(self, step: Step, deadline: float) -> Outcome:
        if not self._has_time(deadline):
            return Outcome(step.name, NOT_STARTED)
        started = time.monotonic()
        with (
            step.stdin.open("rb") as stdin,
            step.output.open("a+b") as output,
            tempfile.TemporaryFile() as errors,
        ):
            earlier = output.tell()
            try:
                process = subprocess.Popen(
                    step.command,
                    cwd=ROOT,
                    env=self.variables,
                    stdin=stdin,
                    stdout=output,
                    stderr=errors,
                    start_new_session=True,
                )
            except OSError as error:
                return Outcome(step.name, FAILED, errors=str(error))
            while (code := process.poll()) is None and self._has_time(deadline):
                time.sleep(POLL_SECONDS)
            # With all that it started, which would hold on to the GPU.
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            output.seek(earlier)
            errors.seek(0)
            printed, logged = (file.read().decode(errors="replace") for file in (output, errors))
        status = STOPPED if code is None else FAILED if code else PASSED
        logged += f"\nexit status {code}\n" if code else ""
        return Outcome(step.name, status, time.monotonic() - started, printed, logged)

    def run_together(self, steps: Sequence[Step], deadline: float, most: int) -> Iterator[Outcome]:
        """`most` at a time, in the order in which they end."""
        with ThreadPoolExecutor(most) as pool:
            for future in as_completed([pool.submit(self.run, step, deadline) for step in steps]):
                outcome = future.result()
                print(f"{outcome.name}: {outcome.status} ({outcome.seconds:.0f} s)", flush=True)
                yield outcome


def table(rows: Sequence[Sequence[object]]) -> str:
    """In Markdown. The first row is the header."""
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


def summary(outcomes: Sequence[Outcome]) -> str:
    rows = [(outcome.name, outcome.status, f"{outcome.seconds:.0f}") for outcome in outcomes]
    return table([("Step", "Result", "Seconds"), *rows])


def last_lines(text: str, count: int = SHOWN_LINES) -> str:
    """As a block of Markdown, which shows whatever they hold as it is."""
    return "\n".join(f"    {line[:SHOWN_WIDTH]}" for line in text.strip().splitlines()[-count:])


def write_text(path: Path, *parts: str) -> None:
    with replacing(path) as stream:
        stream.write(("\n\n".join(filter(None, parts)) + "\n").encode())
