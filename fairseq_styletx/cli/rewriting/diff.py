"""Showing what a rewrite changed, and what was held back."""

import os
import sys
import unicodedata

from fairseq_styletx.pipeline.results import SentenceResult
from fairseq_styletx.text.edits import stretches

# What stands around deleted words, new ones and a warning: in a pipe, and on a terminal.
PLAIN = ("[-{}-]", "{{+{}+}}", "{}")
COLOURED = ("\x1b[31;9m{}\x1b[0m", "\x1b[32m{}\x1b[0m", "\x1b[33m{}\x1b[0m")


def _printable(text: str) -> str:
    return "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)


def print_diff(passage: SentenceResult, place: str) -> None:
    """Nothing, for a passage that was rightly left alone."""
    deleted, new, warning = (
        COLOURED if sys.stdout.isatty() and not os.environ.get("NO_COLOR") else PLAIN
    )
    best = passage.rewrites[0]
    if passage.status == "unsure":
        reason = "; ".join(map(str, best.problems)) or "has too little confidence"
        print(warning.format(f"{place}, held back, as it {_printable(reason)}"))
        print(f"  typed: {_printable(passage.source)}\n  tried: {_printable(best.text)}")
    elif best.edits:
        marked = ""
        for kept, edit in stretches(passage.source, best.edits):
            marked += _printable(kept)
            for form, words in [(deleted, edit.before), (new, edit.after)] if edit else []:
                marked += form.format(_printable(words)) if words else ""
        print(f"{place}: {marked}")
    elif passage.status == "not_moved":
        print(warning.format(f"{place}, not rewritten:"), _printable(passage.source))
