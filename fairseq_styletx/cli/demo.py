"""Rewrite a few texts with the ready model, then train on a small synthetic corpus."""

import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.demo import write_demo_corpus, write_demo_table
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.storage.finding import DEFAULT_MODEL
from fairseq_styletx.training.train import train

if TYPE_CHECKING:
    from fairseq_styletx.pipeline.results import Result

SHOWN = 5
TEXTS = {
    "positive": ["The pasta was cold and the waiter was rude.", "Worst haircut I've ever had."],
    "negative": ["Great pizza. The staff at Luigi's were very friendly!"],
    "formal": ["cant make it tmrw, can we do friday instead?"],
    "polite": ["Stop wasting my time and send the damn report."],
}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--model", choices=["ready", "fast"], help="default: ready")
    add = parser.add_mutually_exclusive_group().add_argument
    add(
        "--out",
        metavar="FOLDER",
        type=Path,
        help="keep the corpus and the model, as data/ and run/",
    )
    add("--csv", metavar="FILE", type=Path, help="only write a table of synthetic reviews")


def _show(results: Iterable["Result"]) -> None:
    for result in results:
        note = "" if result.status == "rewritten" else f"  ({result.status.replace('_', ' ')})"
        print(f"     {result.source}\n  -> {result}{note}", flush=True)


def run(args: Namespace) -> None:
    if args.csv:
        write_demo_table(args.csv)
        return
    from fairseq_styletx.api import StyleTransfer

    default = StyleTransfer.load(args.model)
    for target in TEXTS:
        print(f"The {args.model or DEFAULT_MODEL} model, to {target}")
        _show(default.transfer(TEXTS[target], target))
    del default

    with tempfile.TemporaryDirectory() as scratch:
        folder = args.out or Path(scratch)
        data, run_folder = folder / "data", folder / "run"
        if not data.exists():
            write_demo_corpus(data)
        print("\nNow a few minutes of training on reviews made from templates.", file=sys.stderr)
        # With a time limit, a busy machine would make too few updates.
        if train(data, run_folder).grade == "failed":
            raise InputError("the training failed, for the reasons above; try another --out")
        model = StyleTransfer.load(run_folder)
        for style, target in permutations(model.styles, 2):
            print(f"\n{style} -> {target}, on sentences held out from training")
            _show(model.transfer(read_lines(data / f"test.{style}")[:SHOWN], target))
