"""Clean a corpus for fairseq-preprocess and hold out validation data, as train does first."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.data.folder import TextCorpus
from fairseq_styletx.errors import InputError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", type=Path, help="folder of train.<style> files")
    parser.add_argument("--out", metavar="FOLDER", type=Path, required=True, help="where to write")


def run(args: Namespace) -> None:
    if args.out.resolve() == args.data.resolve():
        raise InputError(f"--out would overwrite the files in {args.data}; give another folder")
    corpus = TextCorpus.read(args.data)
    corpus.write(args.out)
    print(corpus.summary, file=sys.stderr)
