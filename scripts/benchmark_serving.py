"""The fast model's speed against transformers' own search, its start, and the server under load.

Every figure is a ratio of times taken in this run, on the same cores.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.folder import style_files
from fairseq_styletx.formats.lines import read_lines
from serving.load import Item, under_load

COMMAND = [sys.executable, "-m", "fairseq_styletx.cli.main"]
FAST = ["--model", "fast", "--backend", "engine"]
LOADING_TORCH = [sys.executable, "-c", "from serving.baseline import Baseline; print(Baseline())"]


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def seconds_to_first_line(command: Sequence[str], text: str = "") -> float:
    started, pipe = time.perf_counter(), subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, cwd=Path(__file__).parent) as process:
        assert process.stdin and process.stdout
        process.stdin.write(text.encode())
        process.stdin.close()
        process.stdout.readline()
        seconds = time.perf_counter() - started
        process.stdout.read()
    if process.returncode:
        sys.exit(f"error: {' '.join(command)} failed")
    return seconds


def sample(data: Path, count: int) -> list[Item]:
    files, rng = style_files(data, "valid"), Random(0)
    return [
        Item(text, to)
        for own, to in [("negative", "positive"), ("positive", "negative")]
        for text in rng.sample(read_lines(files[own]), count // 2)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder with valid.negative and valid.positive")
    add("--count", type=int, default=100, help="sentences in the batch")
    add("--singles", type=int, default=20, help="of those, rewritten one at a time")
    add("--seconds", type=float, default=120, help="of load on the server")
    add("--json", action="store_true")
    args = parser.parse_args()

    items = sample(args.data, args.count)
    singles = Random(0).sample(items, min(args.singles, len(items)))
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
    load = under_load([*COMMAND, "serve", *FAST], expected, args.seconds)

    figures = {
        "batch_ratio": plain_batch / batch,
        "latency_ratio": plain_single / single,
        "first_output_share": first_output / torch_start,
        "served_share": load["answers_per_second"] * batch / len(items),
        "batch_seconds_per_text": batch / len(items),
        "seconds_per_single_text": single / len(singles),
        "first_output_seconds": first_output,
        **load,
    }
    rounded = {name: round(value, 2) for name, value in figures.items()}
    print(json.dumps(rounded) if args.json else "\n".join(f"{k}\t{v}" for k, v in rounded.items()))


if __name__ == "__main__":
    main()
