"""Have people rate systems' rewrites blind, from 1 to 5 for style, content and fluency."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from random import Random

from fairseq_styletx.cli.arguments import add_encoding, number
from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.benchmark import from_folder
from fairseq_styletx.evaluation.human.key import RatingKey
from fairseq_styletx.evaluation.human.sheets import WRITERS, read_sheets, write_sheets
from fairseq_styletx.storage.files import as_private_as

SHEETS = "sheets"


def _add_sheets(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="a corpus folder, as for evaluate")
    add(
        "systems",
        metavar="OUTPUTS",
        type=Path,
        nargs="+",
        help="for each system, a folder of <from>-<to> files, or one file with --from and --to",
    )
    add("--out", metavar="FOLDER", type=Path, required=True, help="a new folder to write into")
    add("--raters", metavar="N", type=number(int, 1, 100), default=3, help="default: %(default)s")
    add(
        "--sentences",
        metavar="N",
        type=number(int, 2),
        default=100,
        help="to draw for each direction (default: %(default)s)",
    )
    add("--format", choices=WRITERS, default="xlsx", help="default: %(default)s")
    add("--seed", metavar="N", type=number(int, 0), default=1, help="default: %(default)s")
    add("--from", dest="source", metavar="STYLE", help="only rewrites of this style")
    add("--to", dest="target", metavar="STYLE", help="only rewrites into this style")
    add("--split", choices=["test", "valid"], default="test", help="default: %(default)s")


def _add_score(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", metavar="FOLDER", type=Path, help="the one that the sheets came from")
    add("sheets", metavar="SHEET", type=Path, nargs="+", help="a filled table for each rater")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--markdown", action="store_true", help="print the tables as Markdown")


def add_arguments(parser: ArgumentParser) -> None:
    steps = parser.add_subparsers(required=True, metavar="STEP")
    for name, add, step in [("sheets", _add_sheets, _sheets), ("score", _add_score, _score)]:
        subparser = steps.add_parser(name, help=step.__doc__, description=step.__doc__)
        add(subparser)
        add_encoding(subparser)
        subparser.set_defaults(step=step)


def _sheets(args: Namespace) -> None:
    """Write a blind sheet for each rater, and the key to them."""
    if args.out.exists() and (not args.out.is_dir() or any(args.out.iterdir())):
        raise InputError(f"{args.out} exists, and may hold ratings; give --out a new folder")
    styles = args.source, args.target
    texts = from_folder(args.data, args.systems, args.split, *styles, False, args.encoding)
    rng = Random(args.seed)
    key = RatingKey.draw(texts, args.sentences, rng)
    if len(key.sentences) < 2:
        raise InputError(f"{texts.directions[0].source_path} has one sentence; give two or more")
    with as_private_as([*(d.source_path for d in texts.directions), *args.systems]):
        key.save(args.out)
        write_sheets(key, args.out / SHEETS, args.raters, args.format, rng)
    folder, sheets = (shlex.quote(str(path)) for path in (args.out, args.out / SHEETS))
    print(
        f"Each sheet has {len(key.ids):,} distinct rewrites of {len(key.sentences):,} sentences.",
        f"Give each rater one of those in {sheets}, with instructions.txt, and keep the key.",
        f"Once they are filled in: styletx ratings score {folder} {sheets}/rater-*",
        sep="\n",
        file=sys.stderr,
    )


def _score(args: Namespace) -> None:
    """Print each system's mean ratings, and the raters' agreement."""
    key = RatingKey.load(args.folder)
    sheets = read_sheets(args.sheets, key, args.encoding)

    # Imported only now, so that mistakes are reported at once.
    from fairseq_styletx.evaluation.human.scores import RatingReport

    report = RatingReport.of(key, sheets)
    print(report.as_json() if args.json else report.as_table(args.markdown))


def run(args: Namespace) -> None:
    args.step(args)
