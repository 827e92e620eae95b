"""The score that picks among a sentence's rewrites: style, content and fluency, all in nats."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from fairseq.dataclass import FairseqDataclass
from rapidfuzz.distance import Levenshtein

from fairseq_styletx.compat import option
from fairseq_styletx.data.sentence import WordIds, Words, token_ids
from fairseq_styletx.data.vocabulary import UNK, Vocabulary
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.scoring.candidates import Attempt, Scorer, WeightedSum
from fairseq_styletx.scoring.opposition import Opposition, grade

DEFAULT_STRENGTH = 0.5


@dataclass
class RerankWeights(FairseqDataclass):
    rerank_style: float = option(24.0, "weight of the target style's log-probability")
    rerank_leftover: float = option(3.0, "cost of a word that still speaks against the style")
    rerank_steering: float = option(3.0, "cost of such a word in search, which varies the beam")
    rerank_edits: float = option(4.0, "cost of changing, adding or removing a word")
    rerank_content: float = option(1.3, "weight of the information in dropped content words")
    rerank_repeats: float = option(1.0, "weight of the information in words newly said twice")
    rerank_fluency: float = option(1.2, "weight of the language model's log-probability")


@dataclass(frozen=True)
class StyleLogProbability:
    opposition: Opposition

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        verdicts = self.opposition.classifier.log_probs([token_ids(a.output) for a in attempts])
        log_probs = (self.opposition.sharpness * verdicts).log_softmax(1).numpy()
        return log_probs[np.arange(len(attempts)), [a.style for a in attempts]]


@dataclass(frozen=True)
class Leftovers:
    """Minus the words against the target style, which one strong word hides from the classifier.

    A word next to one of the target style is excused, since that is how a negation looks.
    """

    opposition: Opposition

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        scores = []
        for margins in self.opposition.margins(
            [a.output for a in attempts], [a.style for a in attempts]
        ):
            support = np.concatenate([[0], margins.clip(min=0), [0]])
            scores.append(-grade(-margins - np.maximum(support[:-2], support[2:])).sum())
        return np.array(scores)


def few_edits(attempts: Sequence[Attempt]) -> np.ndarray:
    return -np.array([Levenshtein.distance(a.source, a.output) for a in attempts], float)


def word_surprisal(vocabulary: Vocabulary) -> Callable[[WordIds], float]:
    """How much information a word holds by its frequency alone. Unknown words are rarest."""
    counts = np.array(vocabulary.count[: vocabulary.size], float).clip(min=1)
    counts[UNK] = 1
    surprisal = np.log(counts.sum() / counts).tolist()
    return lambda word: min(sum(surprisal[token] for token in word), surprisal[UNK])


@dataclass(frozen=True)
class Repeats:
    """Minus the surprisal of each word that the rewrite, unlike its source, says again."""

    surprisal: Callable[[WordIds], float]

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        return -np.array(
            [
                sum(
                    max(0, count - max(1, source.count(word))) * self.surprisal(word)
                    for word, count in Counter(output).items()
                    if count > 1
                )
                for source, output, _ in attempts
            ],
            float,
        )


@dataclass(frozen=True)
class KeptContent:
    """Minus the surprisal of the source's words that are gone, unless they opposed the style."""

    opposition: Opposition
    surprisal: Callable[[WordIds], float]

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        cases = list(dict.fromkeys((tuple(a.source), a.style) for a in attempts))
        opposed = self.opposition([list(source) for source, _ in cases], [s for _, s in cases])
        worth = {case: (1 - words).tolist() for case, words in zip(cases, opposed, strict=True)}
        return -np.array(
            [self._lost(a.source, a.output, worth[tuple(a.source), a.style]) for a in attempts]
        )

    def _lost(self, source: Words, output: Words, worth: list[float]) -> float:
        return sum(
            worth[edit.src_pos] * self.surprisal(source[edit.src_pos])
            for edit in Levenshtein.editops(source, output)
            if edit.tag != "insert"
            and output.count(source[edit.src_pos]) < source.count(source[edit.src_pos])
        )


@dataclass(frozen=True)
class Fluency:
    language_model: LanguageModel
    shortlist_size: int
    # Added for each token. Without it, the shortest sentence is always the likeliest.
    allowance: float = 0.0

    def __call__(self, attempts: Sequence[Attempt]) -> np.ndarray:
        outputs, styles = [token_ids(a.output) for a in attempts], [a.style for a in attempts]
        log_probs = self.language_model.log_probs(outputs, styles, self.shortlist_size).numpy()
        return log_probs + self.allowance * np.array(list(map(len, outputs)))


def rerank_scorer(
    weights: RerankWeights,
    strength: float,
    opposition: Opposition,
    fluency: Fluency | None,
    vocabulary: Vocabulary,
) -> WeightedSum:
    """Strength scales the two style terms, from nothing to four times their weights."""
    push = (strength / DEFAULT_STRENGTH) ** 2
    surprisal = word_surprisal(vocabulary)
    terms: list[tuple[float, Scorer]] = [
        (push * weights.rerank_style, StyleLogProbability(opposition)),
        (push * weights.rerank_leftover, Leftovers(opposition)),
        (weights.rerank_edits, few_edits),
        (weights.rerank_content, KeptContent(opposition, surprisal)),
        (weights.rerank_repeats, Repeats(surprisal)),
    ]
    return WeightedSum(terms if fluency is None else [*terms, (weights.rerank_fluency, fluency)])
