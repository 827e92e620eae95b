"""Copy a trained model for sharing: small, and without any of its training text."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="RUN", type=Path, help="a trained run folder")
    parser.add_argument("--out", metavar="FOLDER", type=Path, required=True, help="where to write")


def run(args: Namespace) -> None:
    from fairseq_styletx.export import export

    export(args.model, args.out)
