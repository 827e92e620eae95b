"""Style noise on plain text (Li et al., Section IV-B), for a model that can tell bad grammar.

Words dropped in at random would teach a pretrained model to mend grammar, and to leave a fluent
text of the wrong style alone. So a phrase gives way only to one that the other style was seen to
use between the same words.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise, product
from random import Random
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression

from fairseq_styletx.text.alignment import word_spans
from fairseq_styletx.text.edits import Edit, Span, apply_edits
from fairseq_styletx.text.segmentation import has_word

# In log-odds. A small corpus's weights are all low, so its most relevant tenth of words count too.
TELLING, TELLING_SHARE = 1.2, 0.1
# A telling word's neighbours join its phrase if they are this much as relevant.
JOINING = 0.4
LONGEST_PHRASE = 5
# The words to the left and right that must match, the best match first.
CONTEXTS = [(2, 2), (2, 1), (1, 2), (1, 1)]
# Plain words that a phrase may take along on each side, and the cost of each, in nats.
WIDENINGS, WIDENING_COST = [(0, 0), (1, 0), (0, 1)], 5.0
# For each word, past the first, by which two opinions differ in length.
LENGTH_COST = 2.0
# A sentence fits as its worst swap does, which would leave out those that teach flipping several.
PHRASE_BONUS = 2.0
DONORS_COMPARED = 12
EDGE = ""

Context = tuple[tuple[str, ...], tuple[str, ...]]


class CutSentence(NamedTuple):
    """A text, with its words in lower case and their characters."""

    text: str
    words: list[str]
    spans: list[Span]

    @classmethod
    def of(cls, text: str) -> "CutSentence":
        spans = word_spans(text)
        return cls(text, [text[start:end].casefold() for start, end in spans], spans)

    def contexts(self, first: int, last: int) -> list[Context]:
        left = (EDGE, EDGE, *self.words[max(first - 2, 0) : first])
        right = (*self.words[last : last + 2], EDGE, EDGE)
        return [(left[-before:], right[:after]) for before, after in CONTEXTS]

    def widened(self, first: int, last: int) -> Iterator[tuple[int, int, float]]:
        for before, after in WIDENINGS:
            start, end = first - before, last + after
            if start >= 0 and end <= len(self.words) and all(map(has_word, self.words[start:end])):
                yield start, end, WIDENING_COST * (before + after)


class Donor(NamedTuple):
    cut: CutSentence
    first: int
    last: int
    cost: float


class Swap(NamedTuple):
    """`fit` is the information, in nats, of the words that both sentences have around it."""

    fit: float
    first: int
    last: int
    donor: Donor


class Noised(NamedTuple):
    text: str
    fit: float


def _features(words: Sequence[str]) -> list[str]:
    """Marks are left out, since corpora differ in them by accident."""
    pairs = [pair for pair in pairwise(words) if all(map(has_word, pair))]
    return [*filter(has_word, words), *(" ".join(pair) for pair in pairs)]


def feature_weights(cuts: Mapping[str, Sequence[CutSentence]]) -> dict[str, dict[str, float]]:
    """What each word, and each two with a space between, add to each style's log-odds."""
    vectorizer = CountVectorizer(analyzer=_features, binary=True)
    counts = vectorizer.fit_transform(cut.words for own in cuts.values() for cut in own)
    labels = np.repeat(list(cuts), list(map(len, cuts.values())))
    found = {}
    for style in cuts:
        classifier = LogisticRegression(
            class_weight="balanced", fit_intercept=False, solver="liblinear", random_state=0
        )
        [values] = classifier.fit(counts, labels == style).coef_.tolist()
        found[style] = {name: values[place] for name, place in vectorizer.vocabulary_.items()}
    return found


def word_relevance(words: Sequence[str], weights: Mapping[str, float]) -> list[float]:
    """Each word's own weight, and half that of each pair that it is in."""
    halves = [0.0, *(weights.get(" ".join(pair), 0.0) / 2 for pair in pairwise(words)), 0.0]
    return [
        weights.get(w, 0.0) + sum(both) for w, both in zip(words, pairwise(halves), strict=False)
    ]


def telling_phrases(relevance: Sequence[float], threshold: float) -> list[tuple[int, int]]:
    """Runs of relevant words, each with one that reaches the threshold."""
    phrases, first = [], 0
    for place, value in enumerate([*relevance, -math.inf]):
        if value < JOINING * threshold:
            if max(relevance[first:place], default=-math.inf) >= threshold:
                phrases.append((first, place))
            first = place + 1
    return phrases


class PhraseNoise:
    """Styles that differ `by_meaning` each say something, so a phrase is never just dropped."""

    def __init__(self, sentences: Mapping[str, Sequence[str]], by_meaning: bool) -> None:
        self.by_meaning = by_meaning
        self._cuts = {style: list(map(CutSentence.of, lines)) for style, lines in sentences.items()}
        self.sentences, self.weights = sentences, feature_weights(self._cuts)
        relevance = {
            style: [word_relevance(cut.words, self.weights[style]) for cut in own]
            for style, own in self._cuts.items()
        }
        values = [value for own in relevance.values() for line in own for value in line]
        threshold = min(TELLING, max(float(np.quantile(values, 1 - TELLING_SHARE)), 1e-3))
        self._phrases = {
            style: [telling_phrases(line, threshold) for line in own]
            for style, own in relevance.items()
        }
        self.counts = {
            style: Counter(word for cut in own for word in cut.words)
            for style, own in self._cuts.items()
        }
        counts = sum(self.counts.values(), Counter[str]())
        self._surprisal = {EDGE: 1.0} | {w: math.log(len(values) / n) for w, n in counts.items()}
        self._donors = {style: self._index(style) for style in sentences}

    def _index(self, style: str) -> dict[Context, list[Donor]]:
        donors = defaultdict(list)
        for cut, phrases in zip(self._cuts[style], self._phrases[style], strict=True):
            for phrase in phrases:
                for first, last, cost in cut.widened(*phrase):
                    if last - first <= LONGEST_PHRASE:
                        for context in cut.contexts(first, last):
                            donors[context].append(Donor(cut, first, last, cost))
        return dict(donors)

    def __call__(self, style: str, index: int, other: str, rng: Random) -> Noised | None:
        """A sentence as `other` might have it. None if too much of its own style would stay."""
        cut, phrases = self._cuts[style][index], self._phrases[style][index]
        swaps: list[Swap] = []
        for phrase in phrases:
            free = swaps[-1].last + 1 if swaps else 0
            places = [place for place in cut.widened(*phrase) if place[0] >= free]
            if swap := self._best_swap(cut, places, other, rng):
                swaps.append(swap)
        if len(swaps) < len(phrases) or (self.by_meaning and not phrases):
            return None
        if not phrases:
            # A style may be no more than the lack of another's words.
            gaps = product(range(len(cut.words) + 1), (0, 1))
            places = [
                (start, start + size, WIDENING_COST * size)
                for start, size in gaps
                if sum(map(has_word, cut.words[start : start + size])) == size
            ]
            if not (swap := self._best_swap(cut, places, other, rng)):
                return None
            swaps = [swap]
        text = apply_edits(cut.text, [_edit(cut, swap) for swap in swaps])
        fit = min(swap.fit for swap in swaps) + PHRASE_BONUS * (len(swaps) - 1)
        return Noised(text, fit) if text != cut.text else None

    def _best_swap(
        self, cut: CutSentence, places: Sequence[tuple[int, int, float]], other: str, rng: Random
    ) -> Swap | None:
        swaps, words = [], set(cut.words)
        for first, last, cost in places:
            context = next((c for c in cut.contexts(first, last) if c in self._donors[other]), None)
            if context is None:
                continue
            around, donors = {*context[0], *context[1]}, self._donors[other][context]
            fit = sum(self._surprisal[word] for word in sorted(around)) - cost
            for donor in rng.sample(donors, min(len(donors), DONORS_COMPARED)):
                # A sentence about the same things is likelier to have a phrase that suits them.
                shared = sorted(words.intersection(donor.cut.words) - around)
                bonus = max((self._surprisal[word] for word in shared), default=0.0) / 2
                misfit = max(abs(donor.last - donor.first - (last - first)) - 1, 0)
                bonus -= LENGTH_COST * misfit * self.by_meaning
                swaps.append(Swap(fit + bonus - donor.cost, first, last, donor))
        return max(swaps, key=lambda swap: swap.fit, default=None)


def _edit(cut: CutSentence, swap: Swap) -> Edit:
    """The donor's phrase, with the spacing that it had."""
    text, spans, first, last = swap.donor.cut.text, swap.donor.cut.spans, *swap.donor[1:3]
    start, end = _between_neighbours(cut.spans, swap.first, swap.last, len(cut.text))
    phrase = text[slice(*_between_neighbours(spans, first, last, len(text)))]
    if swap.first < swap.last:
        (start, _), (_, end), phrase = (
            cut.spans[swap.first],
            cut.spans[swap.last - 1],
            phrase.strip(),
        )
    if start == 0 and cut.text[:1].isupper():
        phrase = phrase[:1].upper() + phrase[1:]
    return Edit(start, end, cut.text[start:end], phrase)


def _between_neighbours(spans: Sequence[Span], first: int, last: int, length: int) -> Span:
    return spans[first - 1][1] if first else 0, spans[last][0] if last < len(spans) else length
