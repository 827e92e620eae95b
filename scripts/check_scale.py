"""Check that time per sentence and memory hold up on a corpus many times the size of DATA.

The larger corpus repeats DATA's sentences, each time with one word swapped for another of the
same style, so that they stay distinct. Every stage of the default recipe is run on both, but
stopped after a few updates. Linux only.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from random import Random

from tabulate import tabulate

from fairseq_styletx.formats.corpus.cleaning import TextCorpus
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.storage.log import LogLine
from fairseq_styletx.training.inputs import TrainingInput
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.edit import edit_stages

SHORT = "--max-update 100 --round-size 2000 --max-epoch 2"


def enlarge(corpus: TextCorpus, factor: int, folder: Path) -> None:
    rng = Random(0)
    for style, sentences in corpus.train.items():
        words = " ".join(sentences).split()
        distinct = dict.fromkeys(sentences)
        while len(distinct) < factor * len(sentences):
            varied = rng.choice(sentences).split()
            varied[rng.randrange(len(varied))] = rng.choice(words)
            distinct[" ".join(varied)] = None
        write_lines(folder / f"train.{style}", distinct)
        write_lines(folder / f"valid.{style}", corpus.valid[style][:50])


def measure(command: list[str], cwd: Path) -> tuple[float, float, float | None]:
    """A command's seconds, its peak memory in GB, and the sentences it trained on a second."""
    program, started = Path(sys.executable).with_name(command[0]), time.monotonic()
    process = subprocess.Popen(
        [program, *command[1:]],
        cwd=cwd,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    marks = [
        (time.monotonic(), 20 * float(record.stats["bsz"]))
        for record in map(LogLine.parse, process.stdout or [])
        if record and record.logger == "train_inner"
    ]
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"error: {' '.join(command)} failed")
    rate = sum(n for _, n in marks[1:]) / (marks[-1][0] - marks[0][0]) if marks[1:] else None
    return time.monotonic() - started, usage.ru_maxrss / 1e6, rate


def training_rows(data: Path, factor: int, work: Path) -> list[list]:
    folder = work / f"times{factor}"
    enlarge(TextCorpus.read(Source(data)), factor, folder / "data")
    source = Source(folder / "data")
    job = Job(TrainingInput(source).read(), seed=1, minutes=None)
    rows = []
    for stage in edit_stages(job):
        limits = (
            SHORT if "--round-size" in stage.command else "--max-update 100" * bool(stage.updates)
        )
        rows.append([stage.name, job.sentences, *measure(stage.command + limits.split(), folder)])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a corpus, as for styletx train")
    parser.add_argument("--factor", type=int, default=10)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as scratch:
        rows = [row for n in (1, args.factor) for row in training_rows(args.data, n, Path(scratch))]
    headings = ["Stage", "Sentences", "Seconds", "Peak GB", "Sentences/s"]
    print(tabulate(rows, headings, floatfmt=".2f"))


if __name__ == "__main__":
    main()
