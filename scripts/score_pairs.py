"""BLEU of a model's rewrites, and of copying, against all the references in a table of pairs."""

import argparse
from pathlib import Path

from sacrebleu import corpus_bleu

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from fairseq_styletx.formats.corpus.aligned import AlignedSource
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import write_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder")
    parser.add_argument("table", type=Path)
    parser.add_argument("--pairs", metavar="FROM,TO", required=True, help="as for styletx train")
    parser.add_argument("--out", type=Path, help="keep the rewrites here")
    args = parser.parse_args()

    given = AlignedSource(Source(args.table), tuple(args.pairs.split(","))).read()
    own, style = given.styles
    rows = [row for row in given.train if row[own] and row[style]]
    sources, most = [row[own][0] for row in rows], max(len(row[style]) for row in rows)
    # sacrebleu takes None for a reference that a row lacks.
    references = list(zip(*([*row[style], *[None] * most][:most] for row in rows), strict=True))
    rewrites = [result.text for result in StyleTransfer.load(args.model).transfer(sources, style)]
    if args.out:
        write_lines(args.out, rewrites)
    for name, outputs in {"copying": sources, args.model: rewrites}.items():
        print(f"{name}: BLEU {corpus_bleu(outputs, references, force=True).score:.1f}")
    print(f"unchanged: {sum(map(str.__eq__, sources, rewrites))} of {len(rows)}")


if __name__ == "__main__":
    run_and_exit(main)
