"""Rewrite sentences: one line out for each line in."""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from itertools import islice
from pathlib import Path

from fairseq_styletx.cli.arguments import number
from fairseq_styletx.data.text import decode_lines

LINES_PER_CHUNK = 2000
MAX_NBEST = 100


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", nargs="?", default="-", help="default: standard input")
    add("--model", metavar="RUN", type=Path, required=True, help="a trained run folder")
    add("--to", metavar="STYLE", required=True, help="the style to rewrite into")
    add("--from", dest="source", metavar="STYLE", help="the input's style (default: detected)")
    add(
        "--strength",
        metavar="0..1",
        type=number(float, 0, 1),
        default=0.5,
        help="0 returns the input; more trades content for style (default: 0.5)",
    )
    add(
        "--keep",
        metavar="WORD",
        action="append",
        default=[],
        help="a word or phrase to leave untouched; repeatable",
    )
    add(
        "--nbest",
        metavar="N",
        type=number(int, 1, MAX_NBEST),
        help="print a line of JSON for each line, with up to N rewrites and their scores",
    )
    add("--no-rerank", action="store_true", help="the model's greedy output, as in the papers")


def run(args: Namespace) -> None:
    piped = args.file == "-"
    with sys.stdin.buffer if piped else Path(args.file).open("rb") as stream:
        from fairseq_styletx.api import StyleTransfer

        rewrite = partial(
            StyleTransfer.load(args.model).rewrite,
            to=args.to,
            source=args.source,
            strength=args.strength,
            keep=args.keep,
            nbest=args.nbest or 1,
            rerank=not args.no_rerank,
            relevance=bool(args.nbest),
        )
        rewrite([])  # Refuses a wrong style before waiting for input.
        lines = decode_lines(stream, "standard input" if piped else args.file)
        line_number = 0
        while chunk := list(islice(lines, 1 if stream.isatty() else LINES_PER_CHUNK)):
            for result in rewrite(chunk):
                line_number += 1
                print(result.as_json() if args.nbest else result.text)
                if result.status == "not_moved":
                    print(
                        f"warning: line {line_number} could not be made {args.to}", file=sys.stderr
                    )
            sys.stdout.flush()
