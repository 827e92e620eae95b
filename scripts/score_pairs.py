"""BLEU of a model's rewrites, and of copying, against all the references in a table of pairs."""

import argparse
from pathlib import Path
from random import Random

from sacrebleu import corpus_bleu

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.aligned import Aligned, AlignedRow, AlignedSource
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines
from fairseq_styletx.storage.style import MOST_EXAMPLES


def _whole(given: Aligned) -> list[AlignedRow]:
    return [row for row in given.train if all(row[style] for style in given.styles)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("table", type=Path)
    parser.add_argument("--pairs", metavar="FROM,TO", required=True, help="as for styletx train")
    parser.add_argument("--out", type=Path, help="keep the rewrites here")
    parser.add_argument("--shown", type=Path, help="show the model 20 random pairs of this table")
    parser.add_argument("--count", type=int, help="score so many random rows")
    parser.add_argument("--parallel", action="store_true", help="the tables are aligned folders")
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()

    def read(path: Path) -> Aligned:
        return AlignedSource(Source(path), tuple(args.pairs.split(",")), args.parallel).read()

    given = read(args.table)
    own, style = given.styles
    rows, shown = _whole(given), None
    if args.shown:
        drawn = Random(args.seed).sample(_whole(read(args.shown)), MOST_EXAMPLES)
        shown = [(row[own][0], row[style][0]) for row in drawn]
        rows = [row for row in rows if row not in drawn]
    rows = Random(args.seed).sample(rows, args.count) if args.count else rows
    sources, most = [row[own][0] for row in rows], max(len(row[style]) for row in rows)
    # sacrebleu takes None for a reference that a row lacks.
    references = list(zip(*([*row[style], *[None] * most][:most] for row in rows), strict=True))
    results = StyleTransfer.load(args.model).transfer(sources, style, examples=shown)
    rewrites = [result.text for result in results]
    if args.out:
        write_lines(args.out, rewrites)
    for name, outputs in {"copying": sources, args.model: rewrites}.items():
        print(f"{name}: BLEU {corpus_bleu(outputs, references, force=True).score:.1f}")
    print(f"unchanged: {sum(map(str.__eq__, sources, rewrites))} of {len(rows)}")


if __name__ == "__main__":
    run_and_exit(main)
