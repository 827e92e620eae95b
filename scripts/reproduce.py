"""Reproduce both papers' ablations and analyses, and ablate the default recipe.

Writes tables.md, results.json and three plots into DIR. Run the same command again to resume, or
several times at once to share the work among cores. Needs matplotlib.
"""

import sys
from argparse import Namespace
from pathlib import Path

from filelock import FileLock

from fairseq_styletx.cli.arguments import number
from fairseq_styletx.cli.main import Parser, run_politely
from fairseq_styletx.data.cleaning import TextCorpus
from fairseq_styletx.data.source import Source
from fairseq_styletx.data.text import DEFAULT_ENCODING
from fairseq_styletx.errors import InputError
from fairseq_styletx.recipes.job import Job
from fairseq_styletx.recipes.stage import Hardware
from reproduction.training import Run, train_all
from reproduction.variants import TABLES


def reproduce(args: Namespace) -> None:
    from fairseq_styletx.evaluation.inputs import read_training_sentences
    from fairseq_styletx.evaluation.metrics import Judges
    from reproduction import heat_maps, pseudo_pairs, rare_words
    from reproduction.judging import read_directions, score_run
    from reproduction.report import write_report

    data, out = args.data.resolve(), args.out.resolve()
    if not data.is_dir():
        raise InputError(f"{args.data} is not a folder; give one with train, valid and test files")
    source = Source(data)
    job = Job(source, TextCorpus.read(source), args.seed, None, hardware=Hardware.find(1))
    directions = read_directions(data, job.corpus.styles, args.parallel)
    tables = {
        name: {v.name: Run(v, job, out) for v in TABLES[name](job, args.full, args.minutes)}
        for name in TABLES
    }
    train_all([run for name in args.only for run in tables[name].values()])

    with FileLock(out / ".lock"):
        ready = {n: runs for n, runs in tables.items() if all(r.is_trained for r in runs.values())}
        runs = [run for table in ready.values() for run in table.values()]
        # A table that was not asked for may have been linked to other settings' stages since.
        train_all(runs)
        print(f"scoring {len(runs)} variants", file=sys.stderr)
        tokenize = "13a" if job.corpus.uses_subwords else "none"
        judges = Judges(read_training_sentences(data, DEFAULT_ENCODING), tokenize)
        analyses = []
        if "sedae" in ready:
            analyses += [m.analyse(ready["sedae"], judges) for m in (pseudo_pairs, rare_words)]
        if "wst" in ready:
            analyses.append(heat_maps.analyse(ready["wst"]["full"], directions["test"]))
        settings = {name: getattr(args, name) for name in ("seed", "minutes", "full", "parallel")}
        scored = [score_run(run, judges, directions) for run in runs]
        print(write_report(out, settings | {"data": job.corpus.digest}, scored, analyses))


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
    add("--full", action="store_true", help="the papers' sizes and settings; meant for a GPU")
    add("--only", nargs="+", choices=TABLES, default=list(TABLES), help="train only these tables")
    add("--parallel", action="store_true", help="the styles' valid and test lines are aligned")
    add("--seed", metavar="N", type=number(int, 0, 10**9), default=1, help="default: 1")
    return run_politely(reproduce, parser.parse_args())


if __name__ == "__main__":
    sys.exit(main())
