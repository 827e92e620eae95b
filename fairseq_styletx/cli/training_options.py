"""The options that say what there is to learn from."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.chat_options import add_chat
from fairseq_styletx.training.inputs import DEFAULT_REQUESTS


def add_input(parser: ArgumentParser, recipes: list[str]) -> None:
    arguments.add_source(parser)
    add = parser.add_argument
    add("--recipe", choices=recipes, help="default: edit for labelled texts, else pretrained")
    add(
        "--pairs",
        metavar="FROM,TO",
        action="append",
        default=[],
        help="a column of texts, that of their rewrites, and those of any further references",
    )
    add("--both-ways", action="store_true", help="learn the reverse of --pairs too")
    add("--parallel", action="store_true", help="the folder's files are aligned line by line")
    add("--unpaired", metavar="DATA", type=Path, help="more texts to refine on, after the pairs")
    add("--from-model", metavar="RUN", help="go on from this pretrained rewriter, such as fast")
    add_chat(parser)
    add("--to", metavar="STYLE", help="a style for the ready model, or --llm, to write pairs in")
    arguments.add_examples(parser)
    add(
        "--requests",
        metavar="N",
        type=arguments.number(int, 10, 100_000),
        default=DEFAULT_REQUESTS,
        help="with --to, the most texts to rewrite (default: %(default)s)",
    )


def options(args: Namespace) -> dict[str, Any]:
    """As `train` takes them. Given several times, `--pairs` takes names that have commas."""
    given = {name: value for name, value in vars(args).items() if name != "run"}
    pairs = args.pairs[0] if len(args.pairs) == 1 else args.pairs
    return given | {"pairs": pairs, "styles": ",".join(args.styles)}
