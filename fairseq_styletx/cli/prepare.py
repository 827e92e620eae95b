"""Clean and tokenise a corpus for fairseq-preprocess, as train does first."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments
from fairseq_styletx.corpus.cleaning import TextCorpus
from fairseq_styletx.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_source(parser)
    parser.add_argument("--out", metavar="FOLDER", type=Path, required=True, help="where to write")
    parser.add_argument("--lower-case", action="store_true", help="make subwords blind to case")


def run(args: Namespace) -> None:
    if args.out.resolve() == args.data.resolve():
        raise InputError(f"--out would overwrite the files in {args.data}; give another folder")
    corpus = TextCorpus.read(arguments.source(args))
    corpus.write(args.out, args.lower_case, args.data)
    print(*corpus.summary, sep="\n", file=sys.stderr)
