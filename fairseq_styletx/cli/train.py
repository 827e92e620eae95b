"""Train a model on unpaired sentences. Run the same command again to resume."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli.arguments import number
from fairseq_styletx.data.folder import TextCorpus
from fairseq_styletx.recipes import runner
from fairseq_styletx.recipes.catalogue import DEFAULT_RECIPE, RECIPES
from fairseq_styletx.recipes.common import Job


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", type=Path, help="folder of train.<style> and optional valid.<style>"
    )
    parser.add_argument("--out", metavar="RUN", type=Path, required=True, help="folder to train in")
    parser.add_argument(
        "--recipe", choices=RECIPES, default=DEFAULT_RECIPE, help="default: %(default)s"
    )
    parser.add_argument(
        "--minutes", metavar="N", type=number(float, 1), help="finish within this time"
    )
    parser.add_argument(
        "--seed", metavar="N", type=number(int, 0, 10**9), default=1, help="default: 1"
    )
    parser.add_argument("--dry-run", action="store_true", help="print the commands and run nothing")


def run(args: Namespace) -> None:
    job = Job(args.data, TextCorpus.read(args.data), args.seed, args.minutes)
    if args.dry_run:
        print(*runner.script(args.recipe, job, args.out), sep="\n")
        return
    runner.train(args.recipe, job, args.out)
    print(
        f"Trained. Try: styletx transfer --model {args.out} --to {job.corpus.styles[-1]}",
        file=sys.stderr,
    )
