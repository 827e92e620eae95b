"""A synthetic corpus of made-up reviews, for the demo and the tests. No real review is in it."""

from itertools import product
from pathlib import Path
from random import Random

from fairseq_styletx.data.text import write_lines

SIZES = {"train": 2000, "valid": 100, "test": 100}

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


def write_demo_corpus(folder: Path) -> None:
    """Write the same train, valid and test files every time. No sentence appears twice."""
    rng = Random(0)
    for style, opinions in OPINIONS.items():
        slots = {slot: words.split() for slot, words in (TOPICS | opinions).items()} | {
            "name": NAMES
        }
        distinct: dict[str, None] = {}
        while len(distinct) < sum(SIZES.values()):
            filling = {slot: rng.choice(words) for slot, words in slots.items()}
            distinct[rng.choice(TEMPLATES).format(**filling)] = None
        sentences = rng.sample(list(distinct), len(distinct))
        for split, size in SIZES.items():
            write_lines(folder / f"{split}.{style}", sentences[:size])
            del sentences[:size]
