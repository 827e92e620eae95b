"""Each style's words, found by logistic regression (Li et al., Section V-C)."""

from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

Word = TypeVar("Word", bound=Hashable)


def style_lexicon(
    sentences: Iterable[Sequence[Word]], styles: Sequence[int] | np.ndarray, threshold: float
) -> list[list[Word]]:
    """For each style, the words that by themselves give it at least `threshold` probability.

    The classifier weighs the styles equally and has no intercept, so a word's weights are the
    logits of a sentence of that word alone. The most telling words come first.
    """
    vectorizer = CountVectorizer(analyzer=set)
    counts = vectorizer.fit_transform(sentences)
    weights = (
        LogisticRegression(class_weight="balanced", fit_intercept=False, max_iter=1000)
        .fit(counts, styles)
        .coef_
    )
    if len(weights) == 1:  # Two styles get one weight: the second's logit less the first's.
        weights = np.concatenate([np.zeros_like(weights), weights])
    words = sorted(vectorizer.vocabulary_, key=vectorizer.vocabulary_.get)
    return [
        [words[index] for index in np.argsort(-probs) if probs[index] >= threshold]
        for probs in softmax(weights, axis=0)
    ]
