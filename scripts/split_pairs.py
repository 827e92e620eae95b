"""From a table of pairs, make two harder lessons: a few of its rows, and two unpaired halves."""

import argparse
import csv
from pathlib import Path
from random import Random

from fairseq_styletx.formats.corpus.aligned import stem
from fairseq_styletx.formats.lines import write_lines

FEW = 200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="a TSV file: sources, then their references")
    parser.add_argument("out", type=Path, help="the folder to write few.tsv and unpaired/ into")
    args = parser.parse_args()

    with args.table.open(encoding="utf-8-sig", newline="") as stream:
        header, *rows = csv.reader(stream, delimiter="\t")
    Random(0).shuffle(rows)
    for column, half in enumerate([rows[: len(rows) // 2], rows[len(rows) // 2 :]]):
        lines = (" ".join(row[column].split()) for row in half)
        write_lines(args.out / f"unpaired/train.{stem(header[column])}", lines)
    with (args.out / "few.tsv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t").writerows([header, *rows[:FEW]])


if __name__ == "__main__":
    main()
