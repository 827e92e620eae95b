"""Rewrite a table of `style` and `source`, for `blind_reading.py` and `fit_confidence.py`."""

import argparse
import json
from pathlib import Path

from exiting import run_and_exit
from fairseq_styletx import StyleTransfer
from fairseq_styletx.pipeline.confidence import evidence
from fairseq_styletx.pipeline.results import Result
from ready.tables import Row, read_table, write_table

LINE_BREAK = "⏎"


def described(result: Result, style: str) -> Row:
    """Confidence is fitted for one passage at a time, so a text of several gives no evidence."""
    features, is_held = "", len(result.held_back) == len(result.sentences) == 1
    if len(result.sentences) == 1 and result.status != "skipped":
        found = evidence(result.sentences[0].rewrites[0], style, result.status)
        features = json.dumps({name: round(value, 3) for name, value in found.items()})
    return {
        "style": style,
        "source": result.source.replace("\n", LINE_BREAK),
        "rewrite": (result.held_back[0] if is_held else result.text).replace("\n", LINE_BREAK),
        "status": result.status,
        "usable": "",
        "confidence": "" if result.confidence is None else str(result.confidence),
        "evidence": features,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model's folder, or a shipped model's name")
    parser.add_argument("texts", type=Path, help="each source, and the style to give it")
    parser.add_argument("out", type=Path, help="the table to write")
    parser.add_argument("--no-rerank", action="store_true")
    parser.add_argument("--all", action="store_true", help="even texts that seem to have the style")
    parser.add_argument("--backend", default="auto")
    args = parser.parse_args()

    model = StyleTransfer.load(args.model, backend=args.backend)
    texts, rows = read_table(args.texts), []
    for style in dict.fromkeys(row["style"] for row in texts):
        sources = [
            row["source"].replace(LINE_BREAK, "\n") for row in texts if row["style"] == style
        ]
        own = next(other for other in model.styles if other != style) if args.all else None
        results = model.transfer(sources, style, source=own, rerank=not args.no_rerank)
        rows += [described(result, style) for result in results]
        write_table(args.out, rows)


if __name__ == "__main__":
    run_and_exit(main)
