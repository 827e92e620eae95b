"""Warnings about a corpus that can be given before any time is spent on it."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import MultinomialNB

from fairseq_styletx.formats.corpus.cleaning import sample
from fairseq_styletx.text.segmentation import rough_words

ENOUGH_SENTENCES = 2000
ENOUGH_OF_A_STYLE = 500
SAMPLE_SIZE = 2000
# Guessing gets 0.5.
LEAST_ACCURACY = 0.6

Sentences = Mapping[str, Sequence[str]]


def _bare_words(sentence: str) -> list[str]:
    words = ("".join(filter(str.isalnum, word)) for word in rough_words(sentence.casefold()))
    return [word for word in words if word]


def _with_surface(sentence: str) -> list[str]:
    words = rough_words(sentence)
    shapes = [f" start {words[0][0].isupper()}", f" end {words[-1][-1].isalnum()}"]
    return words + shapes


def pair_accuracies(
    sentences: Sentences, features: Callable[[str], list[str]]
) -> dict[tuple[str, str], float]:
    """How well naive Bayes tells each two styles apart, cross-validated and weighing them alike."""
    drawn = sample(sentences, min(SAMPLE_SIZE, *map(len, sentences.values())))
    styles = np.repeat(range(len(drawn)), list(map(len, drawn.values())))
    counts = CountVectorizer(analyzer=features, binary=True).fit_transform(
        line for lines in drawn.values() for line in lines
    )
    scores = cross_val_predict(
        MultinomialNB(), counts, styles, cv=StratifiedKFold(5), method="predict_log_proba"
    )
    names = list(drawn)
    return {
        (names[a], names[b]): float(
            np.mean(
                [(scores[styles == x, x] > scores[styles == x, y]) for x, y in [(a, b), (b, a)]]
            )
        )
        for a, b in combinations(range(len(names)), 2)
    }


def shortage(sentences: Sentences) -> str | None:
    """For a small model."""
    sizes = {style: len(lines) for style, lines in sentences.items()}
    if sum(sizes.values()) >= ENOUGH_SENTENCES and min(sizes.values()) >= ENOUGH_OF_A_STYLE:
        return None
    smallest = min(sizes, key=sizes.__getitem__)
    return (
        f"too little data for good rewrites: {sum(sizes.values()):,} sentences, of which "
        f"{sizes[smallest]:,} are {smallest}; give {ENOUGH_SENTENCES:,} or more, with at least "
        f"{ENOUGH_OF_A_STYLE} of each style"
    )


def confusions(sentences: Sentences) -> list[str]:
    warnings: list[str] = []
    if min(map(len, sentences.values())) < 5:
        return warnings
    bare, surface = (pair_accuracies(sentences, f) for f in (_bare_words, _with_surface))
    for (first, second), accuracy in bare.items():
        if accuracy >= LEAST_ACCURACY:
            continue
        if surface[first, second] >= LEAST_ACCURACY + 0.1:
            warnings.append(
                f"{first} and {second} differ only by case or punctuation, so rewriting will "
                "change little else; check that both were collected and cleaned alike"
            )
        else:
            warnings.append(
                f"{first} and {second} can hardly be told apart ({surface[first, second]:.0%} "
                "right, where guessing gets 50%); check the labels, or pick others with --styles"
            )
    return warnings
