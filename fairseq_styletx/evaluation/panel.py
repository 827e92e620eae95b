"""A protocol's judges, ready to measure each sentence of a system's outputs."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU

from fairseq_styletx.evaluation.cache import NO_CACHE, Cache
from fairseq_styletx.evaluation.inputs import Direction
from fairseq_styletx.evaluation.judges import (
    Sentences,
    TrigramModel,
    accuracy_by_style,
    style_judge,
)
from fairseq_styletx.evaluation.metrics import Measurements, chrf_counts
from fairseq_styletx.evaluation.protocols import (
    ACCEPTABLE,
    DEFAULT_PROTOCOL,
    PROTOCOLS,
    TRAINED_JUDGES,
    TRIGRAM,
    Protocol,
)
from fairseq_styletx.rewriters.small.scoring.word_vectors import count_word_vectors
from fairseq_styletx.text.bleu import bleu_counts

# From lines and their style to each one's log-probability and number of tokens.
LanguageModel = Callable[[Sequence[str], str], tuple[np.ndarray, np.ndarray]]
Embedder = Callable[[Sequence[str]], np.ndarray]


def relative_fluency(
    log_probs: np.ndarray,
    tokens: np.ndarray,
    source_log_probs: np.ndarray,
    source_tokens: np.ndarray,
) -> np.ndarray:
    """The source's perplexity over the rewrite's, and at most 1."""
    gain = log_probs / tokens.clip(min=1) - source_log_probs / source_tokens.clip(min=1)
    return np.exp(gain.clip(max=0))


def _remembering(model: LanguageModel, cache: Cache) -> LanguageModel:
    """For a model that ignores the style. It is the slowest judge, and the sources recur."""

    @functools.cache
    def read(lines: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        found = cache.get(["log_probs", lines], lambda: [a.tolist() for a in model(lines, "")])
        return np.array(found[0]), np.array(found[1])

    return lambda lines, style: read(tuple(lines))


class Judges:
    """Pretrained style judges must know the target styles of `directions`."""

    def __init__(
        self,
        training: Sentences,
        tokenize: str,
        protocol: Protocol = PROTOCOLS[DEFAULT_PROTOCOL],
        directions: Sequence[Direction] = (),
        cache: Cache = NO_CACHE,
    ) -> None:
        self.tokenize, self._cache = tokenize, cache
        self._tokenizer = BLEU(tokenize=tokenize).tokenizer
        self.style: dict[str, Any] = dict.fromkeys(protocol.style_judges)
        self.language_model: LanguageModel | None = None
        self.embedder: Embedder | None = None
        self.fluency_judge: Any = None
        self.distance: Callable[[list[str], list[str]], float] | None = None
        self._vectors: dict[tuple[str, ...], np.ndarray] = {}
        # Loading comes first, since it may show a mistake and training takes longer.
        if protocol.pretrained:
            self._load(protocol, [*training, *(d.source_style for d in directions)], directions)
        if training:
            self._train(protocol, training)

    def _load(self, protocol: Protocol, styles: list[str], directions: Sequence[Direction]) -> None:
        from fairseq_styletx.evaluation import pretrained

        targets = {direction.target_style for direction in directions}
        for name in protocol.pretrained_judges:
            self.style[name] = pretrained.Classifier(
                name, [*styles, *targets], protocol.labels, targets
            )
        if protocol.fluency_judge:
            self.fluency_judge = pretrained.Classifier(
                protocol.fluency_judge, [ACCEPTABLE], protocol.labels, {ACCEPTABLE}
            )
        if protocol.language_model and protocol.language_model != TRIGRAM:
            self.language_model = _remembering(
                pretrained.HubLanguageModel(protocol.language_model), self._cache
            )
        if protocol.embedder:
            self.embedder = pretrained.Embedder(protocol.embedder)

    def _train(self, protocol: Protocol, training: Sentences) -> None:
        # Its solver imports torch, which scoring without a corpus need not wait for.
        from fairseq_styletx.rewriters.small.scoring.distance import WordMoversDistance

        self.style |= {n: style_judge(training, n) for n in self.style if n in TRAINED_JUDGES}
        words = {style: list(map(self.words, lines)) for style, lines in training.items()}
        vectors = count_word_vectors(line for lines in words.values() for line in lines)
        self.distance = WordMoversDistance(vectors)
        if protocol.language_model == TRIGRAM:
            self._trigrams = {style: TrigramModel(lines) for style, lines in words.items()}
            self.language_model = self._trigram_log_probs

    def _trigram_log_probs(self, lines: Sequence[str], style: str) -> tuple[np.ndarray, np.ndarray]:
        sentences = list(map(self.words, lines))
        log_probs = list(map(self._trigrams[style].log_prob, sentences))
        return np.array(log_probs), np.array([len(words) + 1 for words in sentences])

    def words(self, line: str) -> list[str]:
        return self._tokenizer(line).split()

    def held_out_accuracy(self, sentences: Sentences) -> dict[str, dict[str, float]]:
        """For each style judge, its accuracy on each style that it knows."""
        return {
            name: accuracy_by_style(
                judge.predict, {s: lines for s, lines in sentences.items() if s in judge.classes_}
            )
            for name, judge in self.style.items()
        }

    def measure(self, direction: Direction, outputs: list[str]) -> Measurements:
        found = self._overlap(direction, outputs)
        if self.style:
            verdicts = [judge.predict(outputs) for judge in self.style.values()]
            found["accuracy"] = np.mean([v == direction.target_style for v in verdicts], axis=0)
        if self.language_model:
            found["log_prob"], found["tokens"] = self.language_model(
                outputs, direction.target_style
            )
        # A blank line says nothing, whatever a model makes of it.
        is_written = np.array([bool(line.strip()) for line in outputs])
        if self.embedder:
            source_vectors = self._source_vectors(self.embedder, direction)
            cosines = (self.embedder(outputs) * source_vectors).sum(1, dtype=float)
            found["similarity"] = is_written * cosines.clip(0, 1)
        if self.fluency_judge:
            found["fluency"] = is_written & (self.fluency_judge.predict(outputs) == ACCEPTABLE)
        elif self.embedder and self.language_model:
            source = self.language_model(direction.sources, direction.source_style)
            fluency = relative_fluency(found["log_prob"], found["tokens"], *source)
            found["fluency"] = is_written * fluency
        if found.keys() >= {"accuracy", "similarity", "fluency"}:
            found["j"] = found["accuracy"] * found["similarity"] * found["fluency"]
        return found

    def _source_vectors(self, embedder: Embedder, direction: Direction) -> np.ndarray:
        """Every system has the same sources."""
        if (key := tuple(direction.sources)) not in self._vectors:
            self._vectors[key] = embedder(direction.sources)
        return self._vectors[key]

    def _overlap(self, direction: Direction, outputs: list[str]) -> Measurements:
        def counts(references: list[list[str]]) -> list[list[int]]:
            rows = zip(outputs, *references, strict=True)
            return [bleu_counts(output, lines, self.tokenize) for output, *lines in rows]

        pairs = list(zip(map(self.words, outputs), map(self.words, direction.sources), strict=True))
        found: dict[str, Any] = {
            "unchanged": [output == source for output, source in pairs],
            "self_bleu": counts([direction.sources]),
        }
        if direction.references:
            found["bleu"] = counts(direction.references)
            found["chrf"] = chrf_counts(outputs, direction.references)
        if self.distance:
            found["wmd"] = [self.distance(output, source) for output, source in pairs]
        return {name: np.array(rows) for name, rows in found.items()}
