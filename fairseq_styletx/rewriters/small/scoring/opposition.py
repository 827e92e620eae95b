"""How far each word of a sentence speaks against a style."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, chain

import numpy as np

from fairseq_styletx.data.sentence import Words
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance

# In nats of the classifier's margin: less than the first is noise, and the second is decisive.
FAINT, PLAIN = 1.5, 3.5
# The margin that one word in twenty has by itself, when the classifier is sure of its ground.
TELLING_SHARE, TELLING_MARGIN, MOST_SHARPNESS = 0.05, 4.5, 5.0


@dataclass(frozen=True)
class Opposition:
    """A word counts by its relevance in the sentence or by itself, whichever is the more hostile.

    Relevance alone misses words that a stronger one hides from the classifier's max-pooling.
    """

    classifier: TextCnn
    # How often the corpus has each token.
    counts: Sequence[int]

    @cached_property
    def _alone(self) -> np.ndarray:
        """For each style, each token's margin as a sentence of its own."""
        tokens = [[token] for token in range(self.classifier.vocabulary_size)]
        log_probs = self.classifier.log_probs(tokens).T
        others = (log_probs.sum(0) - log_probs) / (len(log_probs) - 1)
        return (log_probs - others).numpy()

    @cached_property
    def sharpness(self) -> float:
        """Scales up the margins of a classifier that little data or noisy labels left unsure.

        The same thresholds and reranking weights then suit every corpus.
        """
        margins = np.abs(self._alone).max(0)[UNK + 1 :]
        order = np.argsort(-margins)
        seen = np.cumsum(np.array(self.counts)[UNK + 1 :][order])
        telling = margins[order[np.searchsorted(seen, TELLING_SHARE * seen[-1])]]
        return float(np.clip(TELLING_MARGIN / max(telling, 1e-6), 1, MOST_SHARPNESS))

    def margins(self, sentences: Sequence[Words], styles: Sequence[int]) -> np.ndarray:
        """What each word adds to the style's margin, at worst, for all sentences in one row."""
        relevance = np.concatenate([[], *word_relevance(self.classifier, sentences, styles)])
        words = list(chain.from_iterable(sentences))
        owners = np.repeat(np.arange(len(words)), np.fromiter(map(len, words), int))
        word_styles = np.repeat(np.array(styles, int), np.fromiter(map(len, sentences), int))
        alone = self._alone[word_styles[owners], np.fromiter(chain.from_iterable(words), int)]
        return self.sharpness * np.minimum(relevance, np.bincount(owners, alone, len(words)))

    def __call__(self, sentences: Sequence[Words], styles: Sequence[int]) -> list[np.ndarray]:
        """From 0 to 1 for each word."""
        ends = list(accumulate(map(len, sentences)))
        return np.split(grade(-self.margins(sentences, styles)), ends)[:-1]


def grade(margins: np.ndarray) -> np.ndarray:
    return ((margins - FAINT) / (PLAIN - FAINT)).clip(0, 1)
