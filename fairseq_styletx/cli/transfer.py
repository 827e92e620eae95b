"""Rewrite sentences: one line out for each line in."""

import sys
from argparse import ArgumentParser, Namespace
from itertools import islice
from pathlib import Path

from fairseq_styletx.data.text import decode_lines

LINES_PER_CHUNK = 2000


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="default: standard input"
    )
    parser.add_argument(
        "--model", metavar="RUN", type=Path, required=True, help="a trained run folder"
    )
    parser.add_argument("--to", metavar="STYLE", required=True, help="the style to rewrite into")
    parser.add_argument("--from", dest="source", metavar="STYLE", help="the style of the input")


def run(args: Namespace) -> None:
    piped = args.file == "-"
    with sys.stdin.buffer if piped else Path(args.file).open("rb") as stream:
        from fairseq_styletx.api import StyleTransfer

        model = StyleTransfer.load(args.model)
        model.transfer([], args.to, args.source)  # Refuses a wrong style before waiting for input.
        lines = decode_lines(stream, "standard input" if piped else args.file)
        while chunk := list(islice(lines, 1 if stream.isatty() else LINES_PER_CHUNK)):
            print(*model.transfer(chunk, args.to, args.source), sep="\n", flush=True)
