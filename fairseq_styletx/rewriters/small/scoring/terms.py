"""The terms that pick among a sentence's rewrites: style, content and fluency, all in nats."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import numpy as np
from rapidfuzz.distance import Levenshtein

from fairseq_styletx.data.sentence import WordIds, Words, token_ids
from fairseq_styletx.data.vocabulary import UNK, Vocabulary
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.rewriters.small.scoring.candidates import WordAttempt
from fairseq_styletx.rewriters.small.scoring.opposition import Opposition, grade
from fairseq_styletx.text.segmentation import has_word


@dataclass(frozen=True)
class StyleLogProbability:
    opposition: Opposition
    temperature: float = 1.0

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        verdicts = self.opposition.classifier.log_probs([token_ids(a.output) for a in attempts])
        log_probs = (self.opposition.sharpness / self.temperature * verdicts).log_softmax(1).numpy()
        return log_probs[np.arange(len(attempts)), [a.style for a in attempts]]


@dataclass(frozen=True)
class Leftovers:
    """Minus the words against the target style, which one strong word hides from the classifier.

    A word next to one of the target style is excused, since that is how a negation looks.
    """

    opposition: Opposition

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        outputs = [attempt.output for attempt in attempts]
        margins = self.opposition.margins(outputs, [attempt.style for attempt in attempts])
        owners = np.repeat(np.arange(len(outputs)), np.fromiter(map(len, outputs), int))
        # Each sentence's places are one apart from the next one's.
        places = np.arange(len(margins)) + owners + 1
        support = np.zeros(len(margins) + len(outputs) + 1)
        support[places] = margins.clip(min=0)
        against = grade(-margins - np.maximum(support[places - 1], support[places + 1]))
        return -np.bincount(owners, against, len(outputs))


@dataclass(frozen=True)
class LeftoverClauses:
    """Minus the stretches between punctuation that, read alone, speak against the target style."""

    opposition: Opposition
    vocabulary: Vocabulary

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        owners, clauses = [], []
        for index, attempt in enumerate(attempts):
            runs = groupby(attempt.output, lambda word: has_word(self.vocabulary.spell(word)))
            found = [token_ids(run) for is_clause, run in runs if is_clause]
            if len(found) > 1:
                owners += [index] * len(found)
                clauses += found
        verdicts = self.opposition.classifier.log_probs(clauses).numpy()
        own = verdicts[np.arange(len(owners)), np.array([attempts[i].style for i in owners], int)]
        against = grade(self.opposition.sharpness * (verdicts.max(1) - own))
        return -np.bincount(np.array(owners, int), against, len(attempts))


def few_edits(attempts: Sequence[WordAttempt]) -> np.ndarray:
    return -np.array([Levenshtein.distance(a.source, a.output) for a in attempts], float)


def word_surprisal(vocabulary: Vocabulary) -> Callable[[WordIds], float]:
    """How much information a word holds by its frequency alone. Unknown words are rarest."""
    counts = np.array(vocabulary.count[: vocabulary.size], float).clip(min=1)
    counts[UNK] = 1
    surprisal = np.log(counts.sum() / counts).tolist()
    return lru_cache(1 << 16)(lambda word: min(sum(surprisal[t] for t in word), surprisal[UNK]))


@dataclass(frozen=True)
class Repeats:
    """Minus the surprisal of each word that the rewrite, unlike its source, says again."""

    surprisal: Callable[[WordIds], float]

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        return -np.array([self._repeated(a.source, a.output) for a in attempts], float)

    def _repeated(self, source: Words, output: Words) -> float:
        if len(set(output)) == len(output):
            return 0.0
        return sum(
            max(0, count - max(1, source.count(word))) * self.surprisal(word)
            for word, count in Counter(output).items()
            if count > 1
        )


@dataclass(frozen=True)
class KeptContent:
    """Minus the surprisal of the source's words that are gone, unless they opposed the style."""

    surprisal: Callable[[WordIds], float]

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        return -np.array([self._lost(attempt) for attempt in attempts], float)

    def _lost(self, attempt: WordAttempt) -> float:
        source, output, _, opposition = attempt
        lost = 0.0
        for edit in Levenshtein.editops(source, output):
            place = edit.src_pos
            if edit.tag != "insert" and output.count(word := source[place]) < source.count(word):
                lost += (1 - opposition[place]) * self.surprisal(word)
        return lost


@dataclass(frozen=True)
class Fluency:
    language_model: LanguageModel
    shortlist_size: int
    # Added for each token. Without it, the shortest sentence is always the likeliest.
    allowance: float = 0.0

    def __call__(self, attempts: Sequence[WordAttempt]) -> np.ndarray:
        outputs, styles = [token_ids(a.output) for a in attempts], [a.style for a in attempts]
        log_probs = self.language_model.log_probs(outputs, styles, self.shortlist_size).numpy()
        return log_probs + self.allowance * np.array(list(map(len, outputs)))
