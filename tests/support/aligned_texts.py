"""Thirty rude requests and their polite forms."""

import csv

THINGS = ["quarterly report", "window", "blue van", "invoice for Zoë", "kitchen sink", "old map"]
VERBS = ["fix", "photograph", "check", "hand over", "move"]
ROWS = [
    (f"Just {verb} the damn {thing}.", f"Please {verb} the {thing}.")
    for verb in VERBS
    for thing in THINGS
]


def write_rows(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(
            [header, *rows]
        )
    return path
