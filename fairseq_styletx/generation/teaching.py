"""Rewriting with a teacher, which judges the small model's best and then mends the winner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from fairseq.dataclass import FairseqDataclass

from fairseq_styletx.compat import option
from fairseq_styletx.data.sentence import Words, token_ids, word_starts
from fairseq_styletx.generation.pipeline import Pipeline, Ranked, Request
from fairseq_styletx.generation.search import Hypothesis
from fairseq_styletx.generation.unknowns import hide_unknowns
from fairseq_styletx.models.teacher import Teacher
from fairseq_styletx.scoring.reading import Reading, read, suggestions

FROM_STUDENT, FROM_EACH_ROUND, SUGGESTIONS, SCREENED = 4, 4, 3, 10
# Bounds the readings held at once.
CHUNK = 64
# A word that favours the rival style by more nats than this is a leftover.
FAINT_LIFT = 0.7


@dataclass
class TeacherWeights(FairseqDataclass):
    teacher_rounds: int = option(2, "times that the teacher may mend a sentence's best rewrite")
    teacher_fluency: float = option(1.8, "weight of the teacher's log-probability")
    teacher_leftover: float = option(2.0, "cost of each nat by which a word favours another style")
    teacher_trust: float = option(0.4, "weight of the small model's own log-probability")


class Judged(NamedTuple):
    ranked: Ranked
    reading: Reading


def single_edits(
    words: Words, places: Sequence[int], proposed: Sequence[Sequence[int]]
) -> Iterator[Words]:
    """At each place: the word deleted, replaced by a proposed token, or preceded by one."""
    for place in places:
        before, here, after = words[:place], words[place : place + 1], words[place + 1 :]
        if here and len(words) > 1:
            yield before + after
        for token in proposed[place]:
            yield [*before, (token,), *after]
            yield [*before, (token,), *here, *after]


def doubtful_places(source: Words, output: Words, is_leftover: Sequence[bool]) -> list[int]:
    """The output's words at and beside its edits and its leftovers."""
    opcodes = SequenceMatcher(None, source, output, autojunk=False).get_opcodes()
    spans = [(start, end) for tag, _, _, start, end in opcodes if tag != "equal"]
    spans += [(place, place + 1) for place, found in enumerate(is_leftover) if found]
    near = {place for start, end in spans for place in range(start - 1, end + 1)}
    return sorted(near & set(range(len(output))))


@dataclass(frozen=True)
class TaughtPipeline(Pipeline):
    """The teacher costs a hundred times what the small models do, so they screen its proposals."""

    teacher: Teacher = field(kw_only=True)
    weights: TeacherWeights = field(kw_only=True)
    allowance: float = field(kw_only=True)
    nbest: int = field(kw_only=True)

    @property
    def trust(self) -> float:
        return self.weights.teacher_trust

    def rank(self, requests: Sequence[Request]) -> list[list[Ranked]]:
        chunks = (requests[n : n + CHUNK] for n in range(0, len(requests), CHUNK))
        return [ranking for chunk in chunks for ranking in self._rank(chunk)]

    def _rank(self, requests: Sequence[Request]) -> list[list[Ranked]]:
        verdicts = self.style_probabilities([request.tokens for request in requests])
        assert verdicts is not None
        verdicts[np.arange(len(requests)), [r.style for r in requests]] = -1
        styles = [(r.style, int(row.argmax())) for r, row in zip(requests, verdicts, strict=True)]
        judged: list[list[Judged]] = [[] for _ in requests]
        offers = [
            ranking[: max(FROM_STUDENT, self.nbest)] for ranking in Pipeline.rank(self, requests)
        ]
        for rounds_left in range(self.weights.teacher_rounds, -1, -1):
            winners = [found[0] if found else None for found in judged]
            self._judge(offers, styles, judged)
            if rounds_left:
                mended = [
                    [] if found[0] is winner else self._mend(request, found, pair)
                    for request, found, winner, pair in zip(
                        requests, judged, winners, styles, strict=True
                    )
                ]
                offers = self._screen(requests, mended)
        return [[entry.ranked for entry in found] for found in judged]

    def _judge(
        self,
        offers: Sequence[Sequence[Ranked]],
        styles: Sequence[tuple[int, int]],
        judged: list[list[Judged]],
    ) -> None:
        """Add the offers, with the teacher's terms, to what has been judged, the best first."""
        flat = [(index, ranked) for index, ranking in enumerate(offers) for ranked in ranking]
        known = [hide_unknowns(r.hypothesis.tokens, self.vocabulary.size) for _, r in flat]
        readings = read(self.teacher, known, [styles[index] for index, _ in flat])
        for (index, (hypothesis, score)), reading in zip(flat, readings, strict=True):
            score += self.weights.teacher_fluency * (reading.log_probs + self.allowance).sum()
            score += self.weights.teacher_leftover * (reading.lifts + FAINT_LIFT).clip(max=0).sum()
            judged[index].append(Judged(Ranked(hypothesis, float(score)), reading))
        for found in judged:
            found.sort(key=lambda entry: -entry.ranked.score)

    def _mend(
        self, request: Request, judged: Sequence[Judged], styles: tuple[int, int]
    ) -> list[tuple[int, ...]]:
        """New candidates, each one edit away from the best so far."""
        ranked, reading = judged[0]
        words = self.vocabulary.group(ranked.hypothesis.tokens)
        starts = word_starts(words)
        opposed = {w for w, value in zip(request.words, request.opposition, strict=True) if value}
        is_leftover = [
            word in opposed or reading.lifts[start] < -FAINT_LIFT
            for word, start in zip(words, starts, strict=True)
        ]
        by_token = suggestions(self.teacher, reading, styles, SUGGESTIONS)
        proposed = [[t for t in by_token[s] if self.vocabulary.is_word(t)] for s in starts]
        edits = single_edits(words, doubtful_places(request.words, words, is_leftover), proposed)
        seen = {tuple(entry.ranked.hypothesis.tokens) for entry in judged}
        outputs = dict.fromkeys(self.allowed(request, token_ids(output)) for output in edits)
        return [tokens for tokens in outputs if tokens not in seen]

    def _screen(
        self, requests: Sequence[Request], outputs: Sequence[Sequence[tuple[int, ...]]]
    ) -> list[list[Ranked]]:
        assert self.scorer
        rankings = [[Ranked(Hypothesis.unscored(t), 0.0) for t in found] for found in outputs]
        for scorer in self.scorer:
            rankings = self.rescore(requests, rankings, scorer)
        screened = self.with_log_probs(requests, [ranking[:SCREENED] for ranking in rankings])
        return [ranking[:FROM_EACH_ROUND] for ranking in screened]
