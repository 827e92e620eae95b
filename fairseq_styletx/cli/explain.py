"""Show which words give a text and its rewrite their styles, as a heat map."""

import io
import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import MAX_LINE_LENGTH, line_batches
from fairseq_styletx.formats.output import refuse_same_file
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.text.characters import encodable


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("text", metavar="TEXT", nargs="*", help="default: standard input")
    add("--to", metavar="STYLE", help="the style to rewrite into (default: each of the others)")
    arguments.add_rewriting(parser)
    add("--html", metavar="FILE", type=Path, help="write a page instead")


def _read_input(encoding: str) -> str:
    assert isinstance(sys.stdin.buffer, io.BufferedIOBase)
    if sys.stdin.isatty():
        print("Type the text to explain, then Ctrl-D.", file=sys.stderr)
    text = ""
    for lines in line_batches(sys.stdin.buffer, "standard input", encoding):
        text += "".join(lines)
        if len(text) > MAX_LINE_LENGTH:
            raise InputError(f"the text has over {MAX_LINE_LENGTH:,} characters; give it in parts")
    return text


def run(args: Namespace) -> None:
    if args.html and not args.text:
        refuse_same_file(None, args.html)
    # An argument's undecodable bytes arrive as surrogates, which could not be printed.
    text = encodable(" ".join(args.text)) or _read_input(args.encoding)
    if not text.strip():
        raise InputError("there is no text to explain; give some as TEXT or on standard input")
    explanation = arguments.load_model(args).explain(
        text, args.to, source=args.source, strength=args.strength, keep=args.keep
    )
    if args.html:
        with replacing(args.html) as stream:
            stream.write(explanation.as_html().encode())
    else:
        print(explanation.as_text(colour=sys.stdout.isatty() and not os.environ.get("NO_COLOR")))
