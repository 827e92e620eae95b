"""Write the files that fairseq trains on, as train does first."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments, teaching
from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons.material import PRETRAINED, Lesson


def add_arguments(parser: ArgumentParser) -> None:
    teaching.add_material(parser, [PRETRAINED])
    add = parser.add_argument
    add("--out", metavar="FOLDER", type=Path, required=True, help="where to write")
    add("--lower-case", action="store_true", help="make subwords blind to case")
    add("--by-meaning", action="store_true", help="the styles say different things, like sentiment")
    add("--entailment-model", metavar="NAME", default="", help="to check a chat model's pairs by")
    add(
        "--seconds",
        metavar="N",
        type=arguments.number(float, 0),
        default=math.inf,
        help="ask a chat model for this long at most",
    )


def run(args: Namespace) -> None:
    if args.out.resolve() == args.data.resolve():
        raise InputError(f"--out would overwrite the files in {args.data}; give another folder")
    material = teaching.material(args)
    found = material.read()
    if isinstance(found, Lesson):
        from fairseq_styletx.lessons.writing import write_lesson

        summary = write_lesson(
            material, found, args.out, args.by_meaning, args.entailment_model, args.seconds
        )
    else:
        found.write(args.out, args.lower_case, args.data)
        summary = found.summary
    print(*summary, sep="\n", file=sys.stderr)
