"""A small rewriter as a proposer, and as the scorer of what its search did not score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from fairseq_styletx.data.sentence import word_starts
from fairseq_styletx.pipeline.protocols import LOG_PROB, Attempt, Candidate, Request
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.rewriters.small.tokens import SourceTokens, Tokens


@dataclass(frozen=True)
class Beam:
    """Proposes the beam's rewrites, with their edits to kept words undone."""

    generator: Generator
    tokens: Tokens
    # What search pays for copying a word that is wholly against the target style.
    steering: float = 0.0
    offers_source: bool = False

    def __call__(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        sources = self.tokens.sources(requests)
        penalties = list(map(self._penalties, sources)) if self.steering else []
        beams = self.generator.rewrite(
            [source.tokens for source in sources], [source.style for source in sources], penalties
        )
        return list(map(self._candidates, sources, beams))

    def _candidates(self, source: SourceTokens, beam: list[Hypothesis]) -> list[Candidate]:
        outputs = dict.fromkeys(self.tokens.allowed(source, h.tokens) for h in beam)
        if self.offers_source:
            outputs[tuple(source.tokens)] = None
        scored = {tuple(h.tokens): h for h in beam if h.log_probs and not h.is_estimated}
        candidates = []
        for output in filter(partial(self.generator.decoding.allows, source.tokens), outputs):
            candidate = self.tokens.candidate(
                source, scored.get(output) or Hypothesis.unscored(output)
            )
            if output in scored:
                candidate.features[LOG_PROB] = scored[output].log_prob
            candidates.append(candidate)
        return candidates

    def _penalties(self, source: SourceTokens) -> np.ndarray:
        """A word's penalty falls on its rarest token, since other words share the rest."""
        return self.steering * np.array(
            [
                value * (token == max(word))
                for word, value in zip(source.words, source.opposition.tolist(), strict=True)
                for token in word
            ]
        )

    def log_probs(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        unscored = [a for a in attempts if not self.tokens.hypothesis(a).log_probs]
        for (_, candidate), (hypothesis, _) in zip(unscored, self._force(unscored), strict=True):
            self.tokens.hypotheses[candidate] = hypothesis
        return {LOG_PROB: [self.tokens.hypothesis(attempt).log_prob for attempt in attempts]}

    def relevance(self, attempts: Sequence[Attempt]) -> list[list[float]]:
        """What the model predicts as it begins each word of each rewrite."""
        group = self.tokens.vocabulary.group
        return [
            [round(values[start], 3) for start in word_starts(group(h.tokens))] if values else []
            for h, values in self._force(attempts)
        ]

    def _force(self, attempts: Sequence[Attempt]) -> list[tuple[Hypothesis, list[float] | None]]:
        sentences = [self.tokens.sentence(request) for request, _ in attempts]
        return self.generator.force(
            [sentence.ids for sentence in sentences],
            [self.tokens.hypothesis(attempt).tokens for attempt in attempts],
            [self.tokens.styles.index(request.style) for request, _ in attempts],
        )
