"""Reproduce both papers' ablations and analyses, and ablate the default recipe.

Writes tables.md, results.json and three plots into DIR. Run the same command again to resume, or
several times at once to share the work among cores. Needs matplotlib.
"""

import sys
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from fairseq_styletx.cli.arguments import number
from fairseq_styletx.cli.main import Parser, run_politely
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import DEFAULT_ENCODING
from fairseq_styletx.text.styles import style_index
from fairseq_styletx.training.hardware import Hardware
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from reproduction.published import Published
from reproduction.training import Run, train_all
from reproduction.variants import all_variants


def chosen(runs: list[Run], names: list[str] | None) -> list[Run]:
    known = [name for run in runs for name in (run.variant.table, run.variant.key)]
    if unknown := [name for name in names or [] if name not in known]:
        choices = ", ".join(dict.fromkeys(known))
        raise InputError(f"--only has {unknown[0]!r}; choose from: {choices}")
    return [run for run in runs if {run.variant.table, run.variant.key} & set(names or known)]


def reproduce(args: Namespace) -> None:
    if find_spec("matplotlib") is None:
        raise InputError("the plots need matplotlib; run: pip install matplotlib")
    # Imported late, so that --help answers at once.
    from fairseq_styletx.evaluation.inputs import choose_tokenizer, read_training_sentences
    from fairseq_styletx.evaluation.panel import Judges
    from reproduction import heat_maps, pseudo_pairs, rare_words, recurrence
    from reproduction.claims import REPORTED
    from reproduction.judging import ScoredRun, read_directions, score_run
    from reproduction.report import write_report

    data, out = args.data.resolve(), args.out.resolve()
    if not data.is_dir():
        raise InputError(f"{args.data} is not a folder; give one with train, valid and test files")
    source = Source(data)
    job = Job(TrainingInput(source).read(), args.seed, None, hardware=Hardware.find(1))
    directions = read_directions(data, job.corpus.styles, args.parallel)
    drawn = [(style_index(job.corpus.styles, style), text) for style, text in args.draw]
    full = Published.read(data, args.seed) if args.full else None
    if full and job.corpus.uses_subwords:
        print(
            f"warning: {args.data} looks untokenised; --full cuts it only at spaces",
            file=sys.stderr,
        )
    runs = [Run(variant, job, out) for variant in all_variants(job, full, args.minutes)]
    train_all(chosen(runs, args.only))

    with FileLock(out / ".lock"):
        ready = {run.variant.key: run for run in runs if run.is_trained}
        # Those not asked for may have no folder yet, or one of other settings.
        train_all(list(ready.values()))
        print(f"scoring {len(ready)} variants", file=sys.stderr)
        if_spaced = "13a" if job.corpus.uses_subwords else "none"
        tokenize = choose_tokenizer(job.corpus.sentences, if_spaced)
        judges = Judges(read_training_sentences(data, DEFAULT_ENCODING), tokenize)
        analyses = [
            figure.analyse(ready, judges)
            for figure in (pseudo_pairs, rare_words)
            if all(f"sedae/{name}" in ready for name in figure.VARIANTS)
        ]
        if "wst/full" in ready:
            analyses.append(heat_maps.analyse(ready["wst/full"], directions["test"], drawn))
        if all(f"edit/{name}" in ready for name in recurrence.VARIANTS):
            analyses.append(recurrence.analyse(ready))
        scored = [
            ScoredRun(run, run.own_seconds(runs), score_run(run, judges, directions))
            for run in ready.values()
        ]
        names = "seed", "minutes", "full", "parallel", "yelp"
        settings = {name: getattr(args, name) for name in names}
        settings["data"] = (full or job.corpus).digest
        print(write_report(out, settings, scored, analyses, REPORTED if args.yelp else {}))


def main() -> int:
    parser = Parser(description=__doc__)
    add = parser.add_argument
    add("data", metavar="DATA", type=Path, help="a folder of train, valid and test.<style> files")
    add("--out", metavar="DIR", type=Path, required=True, help="folder to work in")
    add(
        "--minutes",
        metavar="N",
        type=number(float, 0.01),
        help="cut each variant's updates to what one core does in about this time",
    )
    add("--full", action="store_true", help="the papers as in examples/; meant for a GPU")
    add("--yelp", action="store_true", help="DATA is Yelp, so show the papers' figures for it")
    add("--only", metavar="NAME", nargs="+", help="train only these, such as wst or edit/no_copy")
    add("--parallel", action="store_true", help="the styles' valid and test lines are aligned")
    add(
        "--draw",
        metavar=("STYLE", "TEXT"),
        nargs=2,
        action="append",
        default=[],
        help="a sentence for the heat maps, and its style; repeatable (default: test sentences)",
    )
    add("--seed", metavar="N", type=number(int, 0, 10**9), default=1, help="default: 1")
    return run_politely(reproduce, parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
