"""Train a model on unpaired texts. Run the same command again to resume."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from fairseq_styletx.cli import arguments
from fairseq_styletx.cli.arguments import number
from fairseq_styletx.corpus.cleaning import TextCorpus
from fairseq_styletx.errors import InputError
from fairseq_styletx.recipes.catalogue import DEFAULT_RECIPE, RECIPES
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.stage import Hardware
from fairseq_styletx.runner import training
from fairseq_styletx.runner.dry_run import script

SHOWN_DIRECTIONS = 6

say = partial(print, file=sys.stderr)


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_source(parser)
    add = parser.add_argument
    add("--out", metavar="RUN", type=Path, required=True, help="folder to train in")
    add("--recipe", choices=RECIPES, default=DEFAULT_RECIPE, help="default: %(default)s")
    add("--minutes", metavar="N", type=number(float, 1), help="finish within this time")
    add("--seed", metavar="N", type=number(int, 0, 10**9), default=1, help="default: 1")
    add(
        "--differ-by",
        choices=["auto", "wording", "meaning"],
        default="auto",
        help="wording for registers and dialects, meaning for sentiment (default: detected)",
    )
    add(
        "--teacher",
        metavar="MODEL",
        help="go on to learn from this pretrained language model, by Hugging Face name or folder",
    )
    add(
        "--workers",
        metavar="N",
        type=number(int, 1, 64),
        default=1,
        help="processes, one a GPU or core (default: 1)",
    )
    add("--dry-run", action="store_true", help="print the commands and run nothing")


def _check_teacher(name: str, reads_weights: bool) -> None:
    """Refuses an unfit one now, not after the first stages."""
    from fairseq_styletx.models import hugging_face
    from fairseq_styletx.models.packing import check_packing

    hugging_face.architecture(name)
    if reads_weights:
        model, _ = hugging_face.download(name)
        check_packing(model.base_model.float(), name)


def run(args: Namespace) -> None:
    source = arguments.source(args)
    corpus = TextCorpus.read(source)
    if args.teacher:
        if args.recipe != DEFAULT_RECIPE:
            raise InputError(f"--teacher goes with --recipe {DEFAULT_RECIPE}; leave one out")
        _check_teacher(args.teacher, reads_weights=not args.dry_run)
    hardware = Hardware.find(args.workers)
    job = Job(source, corpus, args.seed, args.minutes, args.differ_by, hardware, args.teacher)

    from fairseq_styletx.evaluation.diagnosis import diagnose

    warnings = diagnose(job.corpus.train)
    introduction = [
        *job.corpus.summary,
        f"The styles differ by {'wording' if job.are_dialects else 'meaning'} (--differ-by)",
        *(f"warning: {warning}" for warning in warnings),
    ]
    if args.dry_run:
        say(*introduction, sep="\n")
        print(*script(args.recipe, job, args.out), sep="\n")
        return
    training.train(args.recipe, job, args.out, introduction)

    from fairseq_styletx.run_report import FILE_NAME, describe_judge, write_report

    directions = write_report(args.out, job.corpus, warnings)
    say(f"\nHeld-out accuracy of the style judge: {describe_judge(directions)}")
    for direction in directions[:SHOWN_DIRECTIONS]:
        say(
            f"\n{direction.source} -> {direction.target}: {direction.accuracy:.0f}% in style, "
            f"BLEU {direction.self_bleu:.0f} against the source"
        )
        for result in direction.results[:2]:
            say(f"     {result.source}\n  -> {result}")
    example = ["styletx", "transfer", "--model", str(args.out), "--to", job.corpus.styles[-1]]
    say(f"\nTrained. The report is {args.out / FILE_NAME}. Try: {shlex.join(example)}")
