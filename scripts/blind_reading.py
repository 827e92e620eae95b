"""Count usable rewrites by a blind reading of tables of `style`, `source` and `rewrite`.

Each table is one system's. Give the reader the sheet alone; then run the same command with
`--labels`, which fills each table's `usable` column and prints the counts.
"""

import argparse
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from random import Random

from fairseq_styletx.formats.lines import read_lines, write_lines
from ready.tables import Row, read_table, write_table

INSTRUCTIONS = """\
Each text below was to be rewritten into the style named. Judge every numbered rewrite, strictly.
A rewrite is usable only if one would ship it untouched:
- the whole of it has the style, with no leftover that contradicts it (an emoji or a rating counts);
- for positive and negative, it is about the same things as its source; for any other style, it
  means the same, with nothing dropped, reversed or invented;
- it is as grammatical and as sensible as its source.
Answer with a line for each number: the number, a space, and 1 for usable or 0 for not."""

Item = tuple[str, str, str]


def item_of(row: Row) -> Item:
    return row["style"], row["source"], row["rewrite"]


def shuffled(tables: Sequence[list[Row]]) -> list[Item]:
    """Each text's distinct rewrites together, in an order that says nothing of their systems."""
    rng, by_text = Random(0), defaultdict(list)
    for item in sorted({item_of(row) for rows in tables for row in rows}):
        by_text[item[:2]].append(item)
    groups = rng.sample(list(by_text.values()), len(by_text))
    return [item for group in groups for item in rng.sample(group, len(group))]


def sheet(items: Sequence[Item]) -> list[str]:
    lines, last = INSTRUCTIONS.splitlines(), None
    for number, (style, source, rewrite) in enumerate(items, 1):
        if (style, source) != last:
            lines += ["", f"To {style}: {source}"]
        lines.append(f"  {number}. {rewrite}")
        last = style, source
    return lines


def read_labels(path: Path, items: Sequence[Item]) -> dict[Item, str]:
    given = {cells[0]: cells[1] for line in read_lines(path) if len(cells := line.split()) > 1}
    for number in range(1, len(items) + 1):
        if given.get(str(number)) not in ("0", "1"):
            sys.exit(f"error: {path} has no 0 or 1 for rewrite {number}; add the line")
    return {item: given[str(number)] for number, item in enumerate(items, 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    step = parser.add_mutually_exclusive_group(required=True)
    step.add_argument("--sheet", type=Path, help="the file to write for the reader")
    step.add_argument("--labels", type=Path, help="the reader's answers")
    args = parser.parse_args()

    tables = [read_table(path) for path in args.tables]
    items = shuffled(tables)
    if args.sheet:
        write_lines(args.sheet, sheet(items))
        return
    labels = read_labels(args.labels, items)
    for path, rows in zip(args.tables, tables, strict=True):
        write_table(path, [row | {"usable": labels[item_of(row)]} for row in rows])
        usable = Counter(row["style"] for row in rows if labels[item_of(row)] == "1")
        for style, count in sorted(Counter(row["style"] for row in rows).items()):
            print(f"{path.stem}, to {style}: {usable[style]} of {count}")


if __name__ == "__main__":
    main()
