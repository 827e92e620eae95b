"""Teach a style: from labelled texts, pairs, or a chat model. Run it again to resume."""

import shlex
import sys
import time
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from fairseq_styletx.cli import teaching
from fairseq_styletx.cli.arguments import number
from fairseq_styletx.errors import InputError
from fairseq_styletx.lessons.material import PRETRAINED, Lesson
from fairseq_styletx.recipes.catalogue import DEFAULT_RECIPE, RECIPES
from fairseq_styletx.recipes.course import Course
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.stage import Hardware
from fairseq_styletx.runner import training
from fairseq_styletx.runner.dry_run import script
from fairseq_styletx.runner.time_limit import too_short
from fairseq_styletx.runs.adapter import DEFAULT_BACKBONE

say = partial(print, file=sys.stderr)


def add_arguments(parser: ArgumentParser) -> None:
    teaching.add_material(parser, [*RECIPES, PRETRAINED])
    add = parser.add_argument
    add("--out", metavar="RUN", type=Path, required=True, help="folder to train in")
    add("--minutes", metavar="N", type=number(float, 1), help="finish within this time")
    add("--seed", metavar="N", type=number(int, 0, 10**9), default=1, help="default: 1")
    add(
        "--differ-by",
        choices=["auto", "wording", "meaning"],
        default="auto",
        help="wording for registers and dialects, meaning for sentiment (default: detected)",
    )
    add(
        "--backbone",
        metavar="MODEL",
        help=f"a causal model to adapt, by name or folder (default: {DEFAULT_BACKBONE})",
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


def run(args: Namespace) -> None:
    started = time.monotonic()
    if args.backbone and not args.recipe:
        args.recipe = PRETRAINED
    if args.backbone and args.recipe != PRETRAINED:
        raise InputError(f"--backbone does not go with --recipe {args.recipe}; leave one out")
    material = teaching.material(args)
    found = material.read()
    recipe = PRETRAINED if isinstance(found, Lesson) else args.recipe or DEFAULT_RECIPE
    if args.teacher and recipe != DEFAULT_RECIPE:
        raise InputError(f"--teacher goes with --recipe {DEFAULT_RECIPE}; leave one out")

    from fairseq_styletx.recipes import planning

    shared = args.seed, args.minutes, args.differ_by, Hardware.find(args.workers)
    job: Job | Course
    if isinstance(found, Lesson):
        job = Course(material, found, *shared, args.backbone)
        plan = planning.plan_course(job, args.dry_run)
    else:
        job = Job(material.source, found, *shared, args.teacher)
        plan = planning.plan_job(args.recipe, job, args.dry_run)
    hurry = None if job.hardware.has_gpu else too_short(plan.stages, args.minutes)
    warnings = [*plan.warnings, *filter(None, [hurry])]
    introduction = [*plan.introduction, *(f"warning: {warning}" for warning in warnings)]
    if args.dry_run:
        say(*introduction, sep="\n")
        print(*script(plan.stages, args.minutes, args.out), sep="\n")
        return

    def conclude() -> None:
        from fairseq_styletx.conclusion import concluding
        from fairseq_styletx.conclusion.report import FILE_NAME

        if isinstance(job, Course):
            report = concluding.conclude_pretrained(args.out, job, plan.stages, warnings, started)
        else:
            report = concluding.conclude_small(args.out, job, plan.stages, warnings)
        example = ["styletx", "transfer", "--model", str(args.out), "--to", found.styles[-1]]
        advice = "" if report.verdict.failure else f" Try: {shlex.join(example)}"
        say(*report.lines, f"The report is {args.out / FILE_NAME}.{advice}", sep="\n")

    wanted = training.plan(recipe, plan.stages, job)
    training.train(wanted, plan.stages, args.out, introduction, conclude)
