"""The fast model against transformers' own search, its start, and its server under load."""

import sys
import time
from functools import partial
from pathlib import Path
from random import Random

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.folder import style_files
from fairseq_styletx.formats.lines import read_lines
from serving.load import Item, under_load
from serving.timing import COMMAND, seconds_to_first_line, timed

FAST = ["--model", "fast", "--backend", "engine"]
LOADING_TORCH = [sys.executable, "-c", "from serving.baseline import Baseline; print(Baseline())"]


def sample(data: Path, count: int) -> list[Item]:
    files, rng = style_files(data, "valid"), Random(0)
    return [
        Item(text, to)
        for own, to in [("negative", "positive"), ("positive", "negative")]
        for text in rng.sample(read_lines(files[own]), count // 2)
    ]


def against_transformers(data: Path, count: int, alone: int, seconds: float) -> dict[str, float]:
    items = sample(data, count)
    singles = Random(0).sample(items, min(alone, len(items)))
    by_style = {to: [item.text for item in items if item.to == to] for _, to in items}
    transfer = [*COMMAND, "transfer", *FAST, "--to", singles[0].to]
    seconds_to_first_line(transfer, singles[0].text)  # Downloads and converts, if need be.
    first_output = seconds_to_first_line(transfer, singles[0].text)
    torch_start = seconds_to_first_line(LOADING_TORCH)

    from serving.baseline import Baseline

    model, baseline = StyleTransfer.load("fast", backend="engine"), Baseline()
    model.transfer(*singles[0])
    baseline.rewrite([singles[0].text], singles[0].to)
    expected: dict[Item, str] = {}
    batch = plain_batch = 0.0
    for to, texts in by_style.items():
        started = time.perf_counter()
        expected |= {Item(result.source, to): result.text for result in model.transfer(texts, to)}
        batch += time.perf_counter() - started
        plain_batch += timed(partial(baseline.rewrite, texts, to))
    single = sum(timed(partial(model.transfer, text, to)) for text, to in singles)
    plain_single = sum(timed(partial(baseline.rewrite, [text], to)) for text, to in singles)
    load = under_load([*COMMAND, "serve", *FAST], expected, seconds)

    return {
        "batch_ratio": plain_batch / batch,
        "latency_ratio": plain_single / single,
        "first_output_share": first_output / torch_start,
        "served_share": load["answers_per_second"] * batch / len(items),
        "batch_seconds_per_text": batch / len(items),
        "seconds_per_single_text": single / len(singles),
        "first_output_seconds": first_output,
        **load,
    }
