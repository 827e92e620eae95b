"""Rewriting with a teacher, which proposes phrases of its own and judges every finalist."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher

import numpy as np

from fairseq_styletx.data.masks import masked
from fairseq_styletx.data.sentence import Stretch, Words, token_ids
from fairseq_styletx.data.span_noise import marked_spans
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.generation.pipeline import Pipeline, Ranked, Request, sorted_by
from fairseq_styletx.generation.search import Hypothesis
from fairseq_styletx.scoring.candidates import Scorer

# How many words before and after each style span are hidden with it, in each proposal.
WIDENINGS = ((0, 0), (1, 0), (1, 1), (2, 0))
FROM_STUDENT, FINALISTS = 6, 8


def changed(source: Words, output: Words) -> list[Stretch]:
    """The stretches of `source` that `output` replaces. An insertion's is empty."""
    opcodes = SequenceMatcher(None, source, output, autojunk=False).get_opcodes()
    return [(start, end) for tag, start, end, _, _ in opcodes if tag != "equal"]


@dataclass(frozen=True)
class TaughtPipeline(Pipeline):
    """`judge` scores the small model's best and the teacher's rewrites, whoever wrote them."""

    teacher: Generator = field(kw_only=True)
    judge: Scorer = field(kw_only=True)
    teacher_weight: float = field(kw_only=True)

    def rank(self, requests: Sequence[Request]) -> list[list[Ranked]]:
        own = [[r.hypothesis for r in ranking[:FROM_STUDENT]] for ranking in super().rank(requests)]
        candidates = []
        for request, first, proposed in zip(
            requests, own, self._propose(requests, own), strict=True
        ):
            outputs = [self.allowed(request, h.tokens) for h in first + proposed]
            candidates.append(list(map(Hypothesis.certain, dict.fromkeys(outputs))))
        screened = sorted_by(candidates, self.judge(self.attempts(requests, candidates)))
        finalists = [ranking[:FINALISTS] for ranking in screened]
        fluent = self._fluency(requests, finalists)
        scores = [
            ranked.score + self.teacher_weight * hypothesis.log_prob
            for ranking, hypotheses in zip(finalists, fluent, strict=True)
            for ranked, hypothesis in zip(ranking, hypotheses, strict=True)
        ]
        return sorted_by(fluent, np.array(scores))

    def gaps(self, request: Request, best: Hypothesis) -> list[list[Stretch]]:
        """Ways to hide the words against the style, or those that the small model would change."""
        opposed = list(marked_spans((request.opposition > 0).tolist(), single_words=False))
        edited = changed(request.words, self.vocabulary.group(best.tokens))
        spans = opposed or edited
        widened = [[(start - b, end + a) for start, end in spans] for b, a in WIDENINGS]
        return list(filter(None, [*widened, [(start - 1, end) for start, end in edited]]))

    def _propose(
        self, requests: Sequence[Request], own: Sequence[Sequence[Hypothesis]]
    ) -> list[list[Hypothesis]]:
        jobs = list(
            dict.fromkeys(
                (index, tuple(token_ids(masked(request.words, gaps))))
                for index, request in enumerate(requests)
                for gaps in self.gaps(request, own[index][0])
            )
        )
        beams = self.teacher.rewrite([s for _, s in jobs], [requests[i].style for i, _ in jobs])
        proposed: list[list[Hypothesis]] = [[] for _ in requests]
        for (index, source), beam in zip(jobs, beams, strict=True):
            proposed[index] += [h for h in beam if tuple(h.tokens) != source]
        return proposed

    def _fluency(
        self, requests: Sequence[Request], finalists: Sequence[Sequence[Ranked]]
    ) -> list[list[Hypothesis]]:
        """Each finalist's probability as a filling of the gaps that any of them changes."""
        sources, outputs, styles = [], [], []
        for request, ranking in zip(requests, finalists, strict=True):
            rewrites = [ranked.hypothesis.tokens for ranked in ranking]
            gaps = [g for t in rewrites for g in changed(request.words, self.vocabulary.group(t))]
            sources += [token_ids(masked(request.words, gaps))] * len(rewrites)
            outputs += rewrites
            styles += [request.style] * len(rewrites)
        forced = iter(self.teacher.force(sources, outputs, styles))
        return [[next(forced)[0] for _ in ranking] for ranking in finalists]
