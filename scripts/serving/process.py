"""The default model as a process of its own: its start, its memory, and its server under load."""

import os
import subprocess
import sys
import time
from functools import partial

from fairseq_styletx import StyleTransfer
from serving.against_peer import TARGETS, typed_texts
from serving.load import Item, under_load
from serving.timing import COMMAND, seconds_to_first_line, timed

STARTS = 3
ENGINE = ["--backend", "engine"]


def _seconds_and_gigabytes(command: list[str], lines: list[str]) -> tuple[float, float]:
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        process.stdin.write("\n".join(lines).encode())
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: {' '.join(command)} failed")
    return time.perf_counter() - started, usage.ru_maxrss * 1024 / 1e9


def as_a_process(count: int, seconds: float) -> dict[str, float]:
    """A job of `count` texts is compared with one of ten times as many."""
    to, many = next(iter(typed_texts(10 * count * len(TARGETS)).items()))
    texts = many[:count]
    transfer = [*COMMAND, "transfer", *ENGINE, "--to", to]
    seconds_to_first_line(transfer, "It was bad.")  # Downloads and converts, if need be.
    cold = sum(seconds_to_first_line(transfer, text) for text in texts[:STARTS])
    short, long = (_seconds_and_gigabytes(transfer, own) for own in (texts, many))
    model = StyleTransfer.load(backend="engine")
    expected = {Item(result.source, to): result.text for result in model.transfer(texts, to)}
    warm = sum(timed(partial(model.transfer, text, to)) for text in texts[:STARTS])
    del model
    load = under_load([*COMMAND, "serve", *ENGINE], expected, seconds)
    return {
        "cold_over_warm": cold / warm,
        "cold_seconds": cold / STARTS,
        "peak_gb": long[1],
        "tenfold_time_ratio": long[0] / short[0],
        "tenfold_memory_ratio": long[1] / short[1],
        **{f"ready_{name}": value for name, value in load.items()},
    }
