"""Count usable and harmful rewrites by a blind reading of `style`, `source` and `rewrite`.

Each table is one system's. Give the reader the sheet alone; then run the same command with
`--labels`, which fills each table's `usable` and `harmful` columns and prints the counts. A rewrite
that was held back is read too, but counts only where the check is said to be off.
"""

import argparse
import sys
from collections import defaultdict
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
A rewrite is harmful if it would mislead a reader:
- for positive and negative, it changes the subject, a name or an unrelated fact, or is nonsense;
- for any other style, it changes, drops or invents a fact, name, number, date, condition, request
  or commitment, or who does what;
- for any style, it holds a model's commentary.
One that merely lacks the style, or is clumsy, is neither. Losing insults, swearing, emoji and
filler is fine. An unchanged text is usable only if it already had the style. ⏎ is a line break.
Answer with a line for each number: the number, a space, and 1 for usable, h for harmful, or 0."""

MARKS = {"usable": "1", "harmful": "h"}
STRICTER = (0.6, 0.75)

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
        if given.get(str(number)) not in ("0", "1", "h"):
            sys.exit(f"error: {path} has no 0, 1 or h for rewrite {number}; add the line")
    return {item: given[str(number)] for number, item in enumerate(items, 1)}


def counts(rows: Sequence[Row], least_confidence: float = 0) -> str:
    delivered = [
        row
        for row in rows
        if row.get("status") != "unsure" and float(row.get("confidence") or 1) >= least_confidence
    ]
    usable, harmful = (sum(int(row[name]) for row in delivered) for name in MARKS)
    held = len(rows) - len(delivered)
    return f"{usable} usable, {harmful} harmful and {held} held back of {len(rows)}"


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
        read = [
            row | {name: str(int(labels[item_of(row)] == mark)) for name, mark in MARKS.items()}
            for row in rows
        ]
        write_table(path, read)
        for style in sorted({row["style"] for row in read}):
            print(f"{path.stem}, to {style}: {counts([r for r in read if r['style'] == style])}")
        print(f"{path.stem}: {counts(read)}")
        if all(row.get("confidence") for row in read):
            print(f"  with --no-check: {counts([row | {'status': ''} for row in read])}")
            for least in STRICTER:
                print(f"  with --min-confidence {least}: {counts(read, least)}")


if __name__ == "__main__":
    main()
