"""A recipe's progress and time left, on standard error."""

import sys
from collections.abc import Mapping
from typing import Any

from tqdm import tqdm

from fairseq_styletx.training.recipes.stage import Stage

SECONDS_BETWEEN_LINES = 30


class _Lines:
    """Gives a file or a pipe a line each time that a terminal's would be redrawn."""

    def write(self, text: str) -> None:
        if text.strip():
            print(text.strip(), file=sys.stderr, flush=True)


class Progress:
    """`seconds` has each stage's expected time, which the pace so far corrects."""

    def __init__(self, seconds: Mapping[str, float], first: Stage) -> None:
        self._seconds, self._names = seconds, list(seconds)
        piped: dict[str, Any] = {"file": _Lines(), "mininterval": SECONDS_BETWEEN_LINES}
        self._bar = tqdm(
            desc=self._title(first),
            total=sum(seconds.values()),
            initial=self._before(first),
            bar_format="{desc}: {percentage:.0f}% of the run, {remaining} left in all",
            miniters=0,
            smoothing=0,
            leave=False,
            **({} if sys.stderr.isatty() else piped),
        )

    def _title(self, stage: Stage) -> str:
        return f"[{self._names.index(stage.name) + 1}/{len(self._names)}] {stage.name}"

    def _before(self, stage: Stage) -> float:
        return sum(self._seconds[name] for name in self._names[: self._names.index(stage.name)])

    def update(self, stage: Stage, fraction: float) -> None:
        self._bar.set_description_str(self._title(stage), refresh=False)
        self._bar.update(self._before(stage) + fraction * self._seconds[stage.name] - self._bar.n)

    def finish(self, stage: Stage, seconds: float, summary: str) -> None:
        done = f"{self._title(stage)}: done in {tqdm.format_interval(seconds)}{summary}"
        tqdm.write(done, sys.stderr)

    def close(self) -> None:
        self._bar.close()
