"""Judges trained on a corpus's text alone. They share nothing with the models they judge."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import Pipeline, make_pipeline

Ngram = tuple[str, ...]

# Tokens never contain a space, so these cannot clash with one.
START, END = " start", " end"
ORDER = 3
DISCOUNT = 0.75


def style_judge(sentences: Mapping[str, Sequence[str]]) -> Pipeline:
    """A linear SVM on the presence of words, marks and pairs of them. `predict` gives styles."""
    return make_pipeline(
        CountVectorizer(token_pattern=r"\w+|\S", lowercase=False, ngram_range=(1, 2), binary=True),
        SGDClassifier(alpha=1e-5, class_weight="balanced", average=True, random_state=0),
    ).fit(
        [line for lines in sentences.values() for line in lines],
        [style for style, lines in sentences.items() for _ in lines],
    )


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
