"""Count the good rewrites that the last check on candidates discards or alters.

Each table has a column for each style. Every cell is offered as a rewrite of the rest of its row.
"""

import argparse
from collections import Counter
from itertools import permutations
from pathlib import Path

from tabulate import tabulate

from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.protocols import Candidate, Request
from fairseq_styletx.text.facts import respelt
from fairseq_styletx.text.scripts import in_other_scripts

FATES = ["discarded", "respelt", "mended"]


def fate(source: str, rewrite: str, style: str) -> str:
    found = allowed(Request(source, style, in_other_scripts(source)), Candidate(rewrite))
    if found is None:
        return "discarded"
    if found.text == rewrite:
        return "passed"
    return "respelt" if found.text == respelt(source, rewrite) else "mended"


def row(name: str, style: str, fates: Counter[str]) -> list[object]:
    return [name, style, fates.total(), *(100 * fates[key] / fates.total() for key in FATES)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path, help="TSV files of pairs")
    parser.add_argument(
        "--to", nargs="+", default=["negative", "positive", "formal", "informal", "polite"]
    )
    args = parser.parse_args()

    rows, totals = [], {style: Counter[str]() for style in args.to}
    for path in args.tables:
        styles, *pairs = (line.split("\t") for line in read_lines(path))
        for (old, source), (new, target) in permutations(enumerate(styles), 2):
            if target in totals:
                fates = Counter(fate(pair[old], pair[new], target) for pair in pairs)
                totals[target] += fates
                rows.append(row(f"{path.stem}, {source}", target, fates))
    rows += [row("all", style, fates) for style, fates in totals.items() if fates]
    print(tabulate(rows, ["From", "To", "Pairs", *(f"% {key}" for key in FATES)], floatfmt=".2f"))


if __name__ == "__main__":
    main()
