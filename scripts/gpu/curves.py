"""The validations in a log of several stages and slices, as a table for each stage."""

import re
from collections.abc import Iterator
from pathlib import Path

from fairseq_styletx.storage.log import LogLine
from gpu.steps import table

SAVED = re.compile(r"Saved checkpoint ")
# In the settings that fairseq logs at each start.
SAVE_DIR = re.compile(r"'save_dir': '(.*?)'")
NOT_SHOWN = re.compile(r"valid_(wps|wpb|bsz|num_updates|best_.*)")


def curves(log: str) -> Iterator[str]:
    """Where a slice repeated some updates, the later values stand."""
    stages: dict[str, dict[int, dict[str, str]]] = {}
    rows: dict[int, dict[str, str]] = {}
    speed = ""
    for record in filter(None, map(LogLine.parse, log.splitlines())):
        if found := SAVE_DIR.search(record.message):
            rows, speed = stages.setdefault(Path(found[1]).name, {}), ""
        elif record.logger in ("train_inner", "valid"):
            try:
                stats = record.stats
            except ValueError:  # A kill cut the line short.
                continue
            if record.logger == "train_inner":
                speed = stats.get("wps", speed)
            elif "valid_num_updates" in stats:
                shown = {k: v for k, v in stats.items() if not NOT_SHOWN.fullmatch(k)}
                rows[int(stats["valid_num_updates"])] = shown | {"training tokens/s": speed}
    for stage, rows in stages.items():
        if keys := list(dict.fromkeys(key for row in rows.values() for key in row)):
            header = ["updates", *(key.removeprefix("valid_") for key in keys)]
            lines = [[n, *(rows[n].get(key, "") for key in keys)] for n in sorted(rows)]
            yield f"## {stage}: validation\n\n{table([header, *lines])}"
