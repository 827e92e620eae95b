"""A finished model's scores on validation data, for each direction."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import permutations
from random import Random

import numpy as np
from sklearn.pipeline import Pipeline

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.evaluation.judges import accuracy_by_style, style_judge
from fairseq_styletx.formats.corpus.cleaning import TextCorpus, sample
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.formats.corpus.pairs import Direction
from fairseq_styletx.pipeline.results import Result
from fairseq_styletx.text.bleu import bleu, bleu_counts
from fairseq_styletx.text.unspaced import spaced

# Each of these is shared among the styles or the directions.
JUDGE_SENTENCES, REWRITTEN_SENTENCES, SLOWLY_REWRITTEN = 30_000, 300, 100
# A slow model looks at the clock after so many, but rewrites at least the second.
CHUNK, LEAST_REWRITTEN = 10, 20


@dataclass(frozen=True)
class DirectionScores:
    """All in percent. Unpaired texts have a judge's figures, and pairs those against references."""

    source: str
    target: str
    results: list[Result]
    self_bleu: float
    unchanged: float
    accuracy_before: float | None = None
    accuracy: float | None = None
    reference_bleu: float | None = None
    copy_bleu: float | None = None


def corpus_bleu(outputs: Sequence[str], references: Sequence[Sequence[str]]) -> float:
    """sacrebleu's default, with each character a word where a script has no spaces."""
    rows = zip(outputs, references, strict=True)
    return bleu(np.sum([bleu_counts(spaced(o), list(map(spaced, r)), "13a") for o, r in rows], 0))


def rewritten(
    model: StyleTransfer, texts: Mapping[Direction, Sequence[str]], deadline: float = math.inf
) -> list[DirectionScores]:
    """The directions take turns, so that each has its share when the time runs out."""
    found: dict[Direction, list[Result]] = {direction: [] for direction in texts}
    most = (SLOWLY_REWRITTEN if model.is_slow else REWRITTEN_SENTENCES) // len(texts)
    size = max(2, CHUNK // len(texts) if model.is_slow else most)
    for first in range(0, max(2, most), size):
        if time.monotonic() > deadline and first * len(texts) >= LEAST_REWRITTEN:
            break
        for (own, style), sources in texts.items():
            found[own, style] += model.transfer(sources[first : first + size], style, source=own)
    return [
        DirectionScores(
            own,
            style,
            results,
            corpus_bleu(results, [[result.source] for result in results]),
            100 * float(np.mean([not result.edits for result in results])),
        )
        for (own, style), results in found.items()
    ]


def score_pairs(
    model: StyleTransfer, pairs: Sequence[Example], deadline: float = math.inf
) -> list[DirectionScores]:
    references: dict[Direction, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for pair in pairs:
        references[pair.own_style, pair.style][pair.source].append(pair.target)
    texts = {d: Random(0).sample(list(own), len(own)) for d, own in references.items()}
    directions = []
    for scores in rewritten(model, texts, deadline):
        sources = [result.source for result in scores.results]
        own = [references[scores.source, scores.target][source] for source in sources]
        rewrites, copies = corpus_bleu(scores.results, own), corpus_bleu(sources, own)
        directions.append(replace(scores, reference_bleu=rewrites, copy_bleu=copies))
    return directions


class CorpusJudge:
    """A linear classifier of the corpus's styles, which shares nothing with the model."""

    def __init__(self, corpus: TextCorpus) -> None:
        self.training = sample(corpus.train, JUDGE_SENTENCES // len(corpus.styles))
        self._classifier: Pipeline = style_judge(self.training)
        self.predict: Callable[[Sequence[str]], np.ndarray] = self._classifier.predict
        # How many real sentences of each style it recognises, in percent.
        self.accuracy = accuracy_by_style(self.predict, corpus.valid)
        held_out = sample(corpus.valid, REWRITTEN_SENTENCES)
        self._texts = {(own, style): held_out[own] for own, style in permutations(corpus.styles, 2)}

    def score(
        self, model: StyleTransfer, deadline: float = math.inf, into: str | None = None
    ) -> list[DirectionScores]:
        texts = {pair: own for pair, own in self._texts.items() if into in (None, pair[1])}
        directions = []
        for scores in rewritten(model, texts, deadline):
            sides = [r.source for r in scores.results], [r.text for r in scores.results]
            before, after = (100 * float(np.mean(self.predict(s) == scores.target)) for s in sides)
            directions.append(replace(scores, accuracy_before=before, accuracy=after))
        return directions
