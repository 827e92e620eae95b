"""Write the files that fairseq trains on, as train does first."""

import math
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from fairseq_styletx.cli import arguments, training_options
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.storage.files import as_private_as
from fairseq_styletx.training.inputs import PRETRAINED, TrainingInput


def add_arguments(parser: ArgumentParser) -> None:
    training_options.add_input(parser, [PRETRAINED])
    add = parser.add_argument
    add("--out", metavar="FOLDER", type=Path, required=True, help="where to write")
    add("--lower-case", action="store_true", help="make subwords, or --plain's text, blind to case")
    add(
        "--plain",
        action="store_true",
        help="only tokenise a folder, line for line, with its test files and references",
    )
    add("--by-meaning", action="store_true", help="the styles say different things, like sentiment")
    add("--entailment-model", metavar="NAME", default="", help="to check a chat model's pairs by")
    add(
        "--seconds",
        metavar="N",
        type=arguments.number(float, 0),
        default=math.inf,
        help="ask a chat model for this long at most",
    )


def _write_plain(given: TrainingInput, folder: Path, lower_case: bool) -> list[str]:
    from fairseq_styletx.formats.corpus.plain import write_plain

    source = given.source
    if given != TrainingInput(Source(source.path, encoding=source.encoding)):
        raise InputError("--plain copies a whole folder; give only --lower-case and --encoding")
    with as_private_as(given.paths):
        return write_plain(source.existing_path, folder, source.encoding, lower_case)


def run(args: Namespace) -> None:
    if args.out.resolve() == args.data.resolve():
        raise InputError(f"--out would overwrite the files in {args.data}; give another folder")
    options = training_options.options(args)
    writing = [options.pop(name) for name in ("by_meaning", "entailment_model", "seconds")]
    folder, lower_case = options.pop("out"), options.pop("lower_case")
    if options.pop("plain"):
        print(
            *_write_plain(TrainingInput.of(**options), folder, lower_case),
            sep="\n",
            file=sys.stderr,
        )
        return
    found = TrainingInput.of(**options).read()
    summary = found.summary
    with as_private_as(found.given.paths):
        if found.corpus and found.recipe != PRETRAINED:
            found.corpus.write(folder, lower_case, args.data)
        else:
            from fairseq_styletx.training.examples.writing import write_examples_folder

            summary = write_examples_folder(found, folder, *writing)
    print(*summary, sep="\n", file=sys.stderr)
