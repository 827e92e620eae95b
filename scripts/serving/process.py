"""The default model as a process of its own: its start, its memory, and its server under load."""

import os
import subprocess
from functools import partial

from fairseq_styletx import StyleTransfer
from serving.against_peer import typed_texts
from serving.load import Item, under_load
from serving.timing import COMMAND, seconds_to_first_line, timed

STARTS = 3
ENGINE = ["--backend", "engine"]


def _peak_gigabytes(command: list[str], lines: list[str]) -> float:
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        assert process.stdin
        process.stdin.write("\n".join(lines).encode())
        process.stdin.close()
        return os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e9


def as_a_process(count: int, seconds: float) -> dict[str, float]:
    to, texts = next(iter(typed_texts(3 * count).items()))
    transfer = [*COMMAND, "transfer", *ENGINE, "--to", to]
    seconds_to_first_line(transfer, "It was bad.")  # Downloads and converts, if need be.
    cold = sum(seconds_to_first_line(transfer, text) for text in texts[:STARTS])
    peak = _peak_gigabytes(transfer, texts)
    model = StyleTransfer.load(backend="engine")
    expected = {Item(result.source, to): result.text for result in model.transfer(texts, to)}
    warm = sum(timed(partial(model.transfer, text, to)) for text in texts[:STARTS])
    del model
    load = under_load([*COMMAND, "serve", *ENGINE], expected, seconds)
    return {
        "cold_over_warm": cold / warm,
        "cold_seconds": cold / STARTS,
        "peak_gb": peak,
        **{f"ready_{name}": value for name, value in load.items()},
    }
