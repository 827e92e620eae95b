"""Time a loaded model on one text at a time, drawn from a table of `style` and `source`."""

import argparse
import resource
import time
from pathlib import Path
from random import Random
from statistics import median

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from ready.tables import read_table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder, or a shipped model's name")
    parser.add_argument("texts", type=Path)
    parser.add_argument("--count", type=int, default=20)
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()

    rows = Random(0).sample(read_table(args.texts), args.count)
    model = StyleTransfer.load(args.model, backend=args.backend)
    times, words, warm = [], [], None
    for row in sorted(rows, key=lambda row: row["style"]):
        if row["style"] != warm:
            model.transfer("It was bad.", warm := row["style"])  # Loads what a style needs.
        start = time.perf_counter()
        model.transfer(row["source"], row["style"])
        times.append(time.perf_counter() - start)
        words.append(len(row["source"].split()))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{len(rows)} texts of {median(words):.0f} words: "
        f"median {median(times):.1f} s, slowest {max(times):.1f} s, peak memory {peak:.1f} GB"
    )


if __name__ == "__main__":
    run_and_exit(main)
