"""List the styles that a model offers, or save a style of your own as a file."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments
from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.goals import names_a_file, own_style
from fairseq_styletx.storage.finding import find_model, styles_of
from fairseq_styletx.storage.style import ready_styles
from fairseq_styletx.text.styles import style_name


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_model(parser)
    add = parser.add_argument
    add("--save", metavar="FILE.json", help="write the style of --to here, to give as --to later")
    add("--to", metavar="STYLE", help="a name, a description, or a ready style to start from")
    arguments.add_examples(parser)
    arguments.add_encoding(parser)


def run(args: Namespace) -> None:
    if not (args.save or args.to or args.examples):
        print(*styles_of(find_model(args.model)), sep="\n")
        return
    if not (args.to and args.save and names_a_file(args.save)):
        raise InputError("to save a style, give --to STYLE and --save FILE.json")
    if Path(args.save).exists():
        raise InputError(f"{args.save} is there already; delete it, or name another")
    ready = None if args.examples else ready_styles().get(style_name(args.to))
    own_style(ready or args.to, args.examples, args.encoding).save(args.save)
    print(f"Saved. Name it as --to {args.save}.", file=sys.stderr)
