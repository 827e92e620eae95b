"""Train on a small synthetic corpus, in about three minutes, and print some rewrites."""

import sys
import tempfile
from argparse import ArgumentParser, Namespace
from itertools import permutations
from pathlib import Path

from fairseq_styletx.data.cleaning import TextCorpus
from fairseq_styletx.data.demo import write_demo_corpus
from fairseq_styletx.data.source import Source
from fairseq_styletx.data.text import read_lines
from fairseq_styletx.recipes import runner
from fairseq_styletx.recipes.catalogue import DEFAULT_RECIPE
from fairseq_styletx.recipes.common import Job

MINUTES = 3
SHOWN = 5


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="FOLDER",
        type=Path,
        help="keep the corpus and the model, as data/ and run/",
    )


def run(args: Namespace) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = args.out or Path(scratch)
        data, run_folder = folder / "data", folder / "run"
        if not data.exists():
            write_demo_corpus(data)
        job = Job(Source(data), TextCorpus.read(Source(data)), seed=1, minutes=MINUTES)
        print("Training on synthetic reviews, made from templates.", file=sys.stderr)
        runner.train(DEFAULT_RECIPE, job, run_folder, job.corpus.summary)

        from fairseq_styletx.api import StyleTransfer

        model = StyleTransfer.load(run_folder)
        for source, target in permutations(model.styles, 2):
            print(f"\n{source} -> {target}, on sentences held out from training")
            sentences = read_lines(data / f"test.{source}")[:SHOWN]
            for result in model.transfer(sentences, target):
                print(f"     {result.source}\n  -> {result.text}")
