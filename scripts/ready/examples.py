"""From the tables of `pairs/` to the examples that the ready model learns from."""

import re
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path
from random import Random

from fairseq_styletx.formats.corpus.examples import Example
from ready.tables import Row, read_table

PAIRS = Path(__file__).parents[2] / "pairs"
SENTIMENTS = ["negative", "positive"]
STYLES = [*SENTIMENTS, "formal", "informal", "polite"]
# What a text of each style is rewritten into.
TARGETS = {
    "negative": "positive",
    "positive": "negative",
    "informal": "formal",
    "formal": "informal",
    "rude": "polite",
}
# Shares of the examples that are typed otherwise, or joined into a longer text.
TOKENISED, LOWER_CASED, JOINED = 0.15, 0.06, 0.05
REHEARSED = 200


def directions(row: Row) -> Iterator[Example]:
    """From each column into each other that is a style. Equal texts have no style, and stay."""
    for own, style in permutations(row, 2):
        if style in STYLES:
            yield Example(row[own].strip(), row[style].strip(), style, row[own] != row[style])


def tokenised(text: str) -> str:
    """As corpora for research come: in lower case, with marks and clitics standing apart."""
    text = re.sub(r"(n't|'(?:s|m|d|re|ve|ll))\b", r" \1", text.lower())
    return " ".join(re.sub(r"((?:[!?;()$%\"]|[.,:](?!\w))+)", r" \1 ", text).split())


def _retyped(example: Example, rng: Random) -> Example:
    """Sentiment keeps a text's typing, while a formal rewrite mends it."""
    chance = rng.random()
    if example.style in SENTIMENTS and chance < TOKENISED + LOWER_CASED:
        retype = tokenised if chance < TOKENISED else str.lower
        return example._replace(source=retype(example.source), target=retype(example.target))
    if example.style == "formal" and chance < LOWER_CASED:
        return example._replace(source=example.source.lower())
    return example


def _joined(examples: list[Example], rng: Random) -> Iterator[Example]:
    for style in STYLES:
        whole = [e for e in examples if e.style == style and e.source.endswith((".", "!", "?"))]
        for _ in range(round(JOINED * len(whole))):
            parts = rng.sample(whole, rng.choice([2, 2, 3]))
            source = " ".join(part.source for part in parts)
            target = " ".join(part.target for part in parts)
            yield Example(source, target, style, source != target)


def examples_of(rows: list[Row], rng: Random) -> list[Example]:
    examples = [example for row in rows for example in directions(row)]
    return [_retyped(example, rng) for example in [*examples, *_joined(examples, rng)]]


def rehearsal() -> list[Example]:
    """What ships with the model, for `--from-model`. None of it is another corpus's text."""
    paths = [path for path in sorted(PAIRS.glob("*.tsv")) if "cebab" not in path.name]
    rng = Random(0)
    examples = examples_of([row for path in paths for row in read_table(path)], rng)
    by_style = ([e for e in examples if e.style == style] for style in STYLES)
    return [example for own in by_style for example in rng.sample(own, REHEARSED)]


def read_texts(path: Path) -> list[Example]:
    rows = read_table(path)
    return [Example(r["text"], "", TARGETS[r["style"]], own_style=r["style"]) for r in rows]
