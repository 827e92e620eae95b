"""Teach a style: from labelled texts, pairs, or a description. Run it again to resume."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import training_options
from fairseq_styletx.cli.arguments import number
from fairseq_styletx.errors import InputError
from fairseq_styletx.training.recipes.catalogue import RECIPES
from fairseq_styletx.training.train import DIFFERENCES, LARGEST_SEED, MOST_WORKERS, train


def add_arguments(parser: ArgumentParser) -> None:
    training_options.add_input(parser, list(RECIPES))
    add = parser.add_argument
    add("--out", metavar="RUN", type=Path, required=True, help="folder to train in")
    add("--minutes", metavar="N", type=number(float, 1), help="finish within this time")
    add("--seed", metavar="N", type=number(int, 0, LARGEST_SEED), default=1, help="default: 1")
    add(
        "--differ-by",
        choices=DIFFERENCES,
        default="auto",
        help="wording for registers and dialects, meaning for sentiment (default: detected)",
    )
    add(
        "--backbone",
        metavar="MODEL",
        help="a causal model to adapt, by name or folder (default: by data, time and memory)",
    )
    add(
        "--teacher",
        metavar="MODEL",
        help="go on to learn from this pretrained language model, by Hugging Face name or folder",
    )
    add(
        "--workers",
        metavar="N",
        type=number(int, 1, MOST_WORKERS),
        default=1,
        help="processes, one a GPU or core (default: 1)",
    )
    add("--dry-run", action="store_true", help="print the commands and run nothing")


def run(args: Namespace) -> None:
    training = train(**training_options.options(args))
    if args.dry_run:
        print(*training.commands, sep="\n")
        return
    example = ["styletx", "transfer", "--model", str(args.out), "--to", training.styles[-1]]
    if training.grade == "failed":
        raise InputError(f"the training failed, for the reasons above; see {training.report}")
    print(f"The report is {training.report}. Try: {shlex.join(example)}", file=sys.stderr)
