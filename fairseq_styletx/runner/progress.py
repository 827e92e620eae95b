"""A recipe's progress and time left, on standard error."""

import sys
import time

from tqdm import tqdm

from fairseq_styletx.recipes.stage import Stage

# How often a file or a pipe gets a line. A terminal's line is redrawn at every update.
SECONDS_BETWEEN_LINES = 30


class Progress:
    """Scales the stages' guessed times by the pace so far. A time limit caps the estimate."""

    def __init__(self, stages: list[Stage], remaining: list[Stage], seconds_left: float) -> None:
        self.stages, self.remaining = stages, remaining
        self.started = self.last_line = time.monotonic()
        self.deadline = self.started + seconds_left
        self.live = sys.stderr.isatty()
        # Guessed seconds of work that an earlier, interrupted run had done on the first stage.
        self.head_start: float | None = None

    def update(self, stage: Stage, fraction: float) -> None:
        now = time.monotonic()
        earlier = self.remaining[: self.remaining.index(stage)]
        done = sum(s.seconds for s in earlier) + fraction * stage.seconds
        if self.head_start is None and done:
            self.head_start = 0.0 if earlier else done
        to_do = sum(s.seconds for s in self.remaining) - done
        # The constant keeps the first few seconds from setting the pace of the whole run.
        pace = (now - self.started + 30) / (done - (self.head_start or 0) + 30)
        left = max(0.0, min(to_do * pace, self.deadline - now))
        if self.live or not fraction or now - self.last_line > SECONDS_BETWEEN_LINES:
            self._write(
                stage,
                f"{fraction:.0%}, about {tqdm.format_interval(left)} left in all",
                not self.live,
            )
            self.last_line = now

    def finish(self, stage: Stage, seconds: float, summary: str) -> None:
        self._write(stage, f"done in {tqdm.format_interval(seconds)}{summary}", True)

    def _write(self, stage: Stage, status: str, end_line: bool) -> None:
        line = f"[{self.stages.index(stage) + 1}/{len(self.stages)}] {stage.name}: {status}"
        erase = "\r\x1b[K" if self.live else ""
        print(erase + line, end="\n" if end_line else "", file=sys.stderr, flush=True)
