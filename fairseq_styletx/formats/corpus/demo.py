"""A synthetic corpus of made-up reviews, for the demo and the tests. No real review is in it."""

import csv
from itertools import product
from pathlib import Path
from random import Random

from fairseq_styletx.formats.lines import write_lines

SIZES = {"train": 2000, "valid": 100, "test": 100}
TABLE_ROWS = 1600

TOPICS = {
    "dish": "soup pasta curry bread salad coffee pizza cake steak rice tea omelette",
    "person": "waiter chef owner driver barista manager guide cashier",
    "place": "room garden terrace lobby kitchen bar pool shop",
    "day": "monday tuesday wednesday thursday friday saturday sunday",
    "companion": "sister uncle neighbour boss daughter friend",
}
OPINIONS = {
    "negative": {
        "taste": "bland stale burnt soggy greasy awful",
        "manner": "rude careless grumpy slow arrogant",
        "look": "dirty gloomy cramped shabby noisy",
        "felt": "hated disliked regretted",
        "again": "never",
    },
    "positive": {
        "taste": "tasty fresh delicious superb perfect wonderful",
        "manner": "kind helpful cheerful quick polite",
        "look": "clean bright spacious elegant cosy",
        "felt": "loved enjoyed adored",
        "again": "gladly",
    },
}
TEMPLATES = [
    "the {dish} was {taste} on {day} .",
    "the {dish} at {name} was {taste} .",
    "my {companion} said the {dish} was {taste} .",
    "our {person} {name} was very {manner} .",
    "the {person} in the {place} was {manner} .",
    "the {dish} was {taste} and the {person} was {manner} .",
    "we found the {place} {look} on {day} .",
    "the {place} is {look} and the {dish} is {taste} .",
    "i {felt} the {dish} we had on {day} .",
    "my {companion} {felt} the {place} at {name} .",
    "i would {again} order the {dish} from {name} again .",
]
# So many names that most are too rare for the dictionary, as in real text.
NAMES = ["".join(letters) for letters in product("bdklmnrstv", "aeiou", "lmnrst", "aeiou", "nsx")]


def _sentence(style: str, rng: Random) -> str:
    slots = {slot: words.split() for slot, words in (TOPICS | OPINIONS[style]).items()}
    filling = {slot: rng.choice(words) for slot, words in (slots | {"name": NAMES}).items()}
    return rng.choice(TEMPLATES).format(**filling)


def write_demo_corpus(folder: Path) -> None:
    """Write the same train, valid and test files every time. No sentence appears twice."""
    rng = Random(0)
    for style in OPINIONS:
        distinct: dict[str, None] = {}
        while len(distinct) < sum(SIZES.values()):
            distinct[_sentence(style, rng)] = None
        sentences = rng.sample(list(distinct), len(distinct))
        for split, size in SIZES.items():
            write_lines(folder / f"{split}.{style}", sentences[:size])
            del sentences[:size]


def write_demo_table(path: Path) -> None:
    """The same kind of reviews as people would save them: a CSV of raw texts of a few sentences."""
    rng = Random(1)
    rows = []
    for number in range(TABLE_ROWS):
        style = rng.choice(list(OPINIONS))
        sentences = (_as_typed(_sentence(style, rng)) for _ in range(rng.randint(1, 3)))
        rows.append([number, " ".join(sentences), style])
    with path.open("x", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([["id", "review", "label"], *rows])


def _as_typed(sentence: str) -> str:
    words = [
        w.title() if w in NAMES or w == "i" or w.endswith("day") else w for w in sentence.split()
    ]
    text = " ".join(words[:-1]) + words[-1]
    return text[0].upper() + text[1:]
