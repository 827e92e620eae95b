"""Pairs of a model's old styles, to be shown beside new ones lest they be forgotten."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.formats.corpus.cleaning import sample
from fairseq_styletx.formats.corpus.examples import Example, read_examples
from fairseq_styletx.storage.layout import DATA

FILE_NAME = "rehearsal.jsonl"
MOST_OF_A_STYLE = 300
# Where a model must write its own, each takes about a second.
MOST_WRITTEN = 120


def stored_files(model: Path) -> list[Path]:
    """A run has its data, and the fast model a sample of its own. An export has no text."""
    paths = [model / FILE_NAME, model / DATA / FILE_NAME, model / DATA / "train.jsonl"]
    return [path for path in paths if path.is_file()]


def rehearsal_of(model: Path, texts: Sequence[str]) -> list[Example]:
    """Pairs that it learnt from, or else its own rewrites of some of the `texts`."""
    by_style = defaultdict(list)
    for path in stored_files(model):
        for example in read_examples(path):
            by_style[example.style].append(example)
    if by_style:
        return [example for own in sample(by_style, MOST_OF_A_STYLE).values() for example in own]
    rewriter = StyleTransfer.load(model)
    chosen = texts[: MOST_WRITTEN // len(rewriter.styles)]
    return [
        Example(result.source, result.text, style)
        for style in rewriter.styles
        for result in rewriter.transfer(chosen, style, check=False)
        if result.status in ("rewritten", "already_in_style")
    ]
