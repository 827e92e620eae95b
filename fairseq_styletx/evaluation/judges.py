"""Judges trained on a corpus's text alone. They share nothing with the models they judge."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline

from fairseq_styletx.evaluation.protocols import LOGISTIC, SVM, TEXT_CNN
from fairseq_styletx.text.unspaced import fine_tokens, spaced

Sentences = Mapping[str, Sequence[str]]
Ngram = tuple[str, ...]

# Tokens never contain a space, so these cannot clash with one.
START, END = " start", " end"
ORDER = 3
DISCOUNT = 0.75


def _svm() -> Pipeline:
    """A linear SVM on the presence of words, marks and pairs of them."""
    return make_pipeline(
        CountVectorizer(
            tokenizer=fine_tokens,
            token_pattern=None,
            lowercase=False,
            ngram_range=(1, 2),
            binary=True,
        ),
        SGDClassifier(alpha=1e-5, class_weight="balanced", average=True, random_state=0),
    )


def _logistic() -> Pipeline:
    """Logistic regression on the tf-idf of one to three words."""
    return make_pipeline(
        TfidfVectorizer(
            tokenizer=lambda line: spaced(line).split(),
            token_pattern=None,
            ngram_range=(1, 3),
            min_df=2,
            sublinear_tf=True,
        ),
        # The default solver and tolerance stop early, by enough to move a score by a point.
        LogisticRegression(C=10, class_weight="balanced", solver="newton-cg", tol=1e-8),
    )


def _text_cnn() -> Any:
    from fairseq_styletx.evaluation.text_cnn import TextCnnJudge  # Imports torch.

    return TextCnnJudge()


def style_judge(sentences: Sentences, name: str = SVM) -> Any:
    """Its `predict` gives styles, of those in its `classes_`."""
    return {SVM: _svm, LOGISTIC: _logistic, TEXT_CNN: _text_cnn}[name]().fit(
        [line for lines in sentences.values() for line in lines],
        [style for style, lines in sentences.items() for _ in lines],
    )


def accuracy_by_style(
    predict: Callable[[Sequence[str]], np.ndarray], sentences: Sentences
) -> dict[str, float]:
    """The percentage of each style's real sentences that a judge gives that style."""
    return {s: 100 * float(np.mean(predict(lines) == s)) for s, lines in sentences.items()}


def _ngrams(words: Sequence[str]) -> Iterator[Ngram]:
    padded = [START] * (ORDER - 1) + [*words, END]
    return zip(*(padded[shift:] for shift in range(ORDER)), strict=False)


class TrigramModel:
    """An interpolated Kneser-Ney language model, with one extra word for all unseen ones."""

    def __init__(self, sentences: Iterable[Sequence[str]]) -> None:
        level = Counter(ngram for words in sentences for ngram in _ngrams(words))
        self.counts = Counter(level)
        for _ in range(ORDER - 1):
            level = Counter(ngram[1:] for ngram in level)
            self.counts.update(level)
        self.vocabulary_size = len(level) + 1
        self.context_totals: Counter[Ngram] = Counter()
        self.context_kinds = Counter(ngram[:-1] for ngram in self.counts)
        for ngram, count in self.counts.items():
            self.context_totals[ngram[:-1]] += count

    def probability(self, ngram: Ngram) -> float:
        """Of the last word, given those before it."""
        if not ngram:
            return 1 / self.vocabulary_size
        shorter, context = self.probability(ngram[1:]), ngram[:-1]
        if context not in self.context_totals:
            return shorter
        spared = DISCOUNT * self.context_kinds[context]
        return (max(self.counts[ngram] - DISCOUNT, 0) + spared * shorter) / self.context_totals[
            context
        ]

    def log_prob(self, words: Sequence[str]) -> float:
        """Of the words and the end of the sentence."""
        return sum(math.log(self.probability(ngram)) for ngram in _ngrams(words))
