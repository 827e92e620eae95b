"""Speed against llama.cpp and transformers, the time to start, and the server under load.

Every figure is a ratio of times taken in this run, on the same cores. With --json, the default
model's figures against llama.cpp stand at the top, and those of `fast` under "fast".
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path
from typing import Any

from exiting import run_and_exit
from serving.against_peer import against_peer
from serving.against_transformers import against_transformers
from serving.process import as_a_process

PARTS = ("ready", "fast", "process", "transformers")


def figures_of(args: argparse.Namespace, work: Path) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in ("ready", "fast"):
        if name in args.only:
            own = against_peer(name, args.llama_server, work, args.typed, args.singles, args.slots)
            figures |= own if name == "ready" else {name: own}
            print(f"{name}: {own}", file=sys.stderr)
    if "process" in args.only:
        figures |= as_a_process(args.typed // 3, args.seconds)
    if "transformers" in args.only:
        figures |= against_transformers(args.data, args.count, args.singles, args.seconds)
    return figures


def rounded(figures: dict[str, Any]) -> dict[str, Any]:
    return {k: rounded(v) if isinstance(v, dict) else round(v, 2) for k, v in figures.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="a folder with valid.negative and valid.positive")
    add("--only", nargs="+", choices=PARTS, default=PARTS)
    add("--llama-server", type=Path, help="a build of your own (default: the xllamacpp wheel's)")
    add("--slots", type=int, nargs="+", default=[4, 12], help="for llama.cpp; its best counts")
    add("--work", type=Path, help="keep llama.cpp's files here, for another run")
    add("--typed", type=int, default=36, help="typed texts in the batches")
    add("--count", type=int, default=100, help="of DATA's sentences in the batches")
    add("--singles", type=int, default=18, help="of either, rewritten one at a time")
    add("--seconds", type=float, default=120, help="of load on the server")
    add("--json", action="store_true")
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        (work := (args.work or Path(scratch)).resolve()).mkdir(parents=True, exist_ok=True)
        figures = rounded(figures_of(args, work))
    print(json.dumps(figures) if args.json else "\n".join(f"{k}\t{v}" for k, v in figures.items()))


if __name__ == "__main__":
    run_and_exit(main)
