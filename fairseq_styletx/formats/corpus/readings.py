"""Rewrites with a reader's verdict, one JSON object a line. The check learns from these."""

import json
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import read_lines

USABLE, LEFTOVER, CLUMSY = "usable", "leftover", "clumsy"
# These would mislead a reader. A check's outputs are in the order of VERDICTS.
HARMS = ("meaning", "date", "amount", "condition", "actor", "name", "lost", "invented", "nonsense")
VERDICTS = (USABLE, LEFTOVER, CLUMSY, *HARMS)


class Reading(NamedTuple):
    """`source_words` and `rewrite_words` quote what is at fault. `log_probs` are its writer's."""

    style: str
    source: str
    rewrite: str
    verdict: str
    source_words: tuple[str, ...] = ()
    rewrite_words: tuple[str, ...] = ()
    log_probs: tuple[float, ...] = ()


def read_readings(path: Path) -> list[Reading]:
    readings = []
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
            texts = [fields[name] for name in Reading._fields[:4]]
            words = [fields.get(name, []) for name in Reading._fields[4:6]]
            log_probs = tuple(map(float, fields.get("log_probs", ())))
            is_sound = set(map(type, texts + words[0] + words[1])) == {str} and texts[3] in VERDICTS
        except (ValueError, KeyError, TypeError, RecursionError):
            is_sound = False
        if not is_sound:
            raise InputError(
                f"{path}, line {number}: give an object with style, source, rewrite and a verdict, "
                f"one of {', '.join(VERDICTS)}"
            )
        readings.append(Reading._make([*texts, *map(tuple, words), log_probs]))
    if not readings:
        raise InputError(f"{path} is empty; give it rewrites and their verdicts")
    return readings
