"""Rewriting with a teacher, which judges the small model's best and then mends the winner."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher

import numpy as np

from fairseq_styletx.data.sentence import Words, token_ids, word_starts
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Request
from fairseq_styletx.pipeline.reranking import Reranker, Step, admitted, best_first
from fairseq_styletx.rewriters.small.generation.decoding import Decoding
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.rewriters.small.judging import Scorers
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.proposing import Beam
from fairseq_styletx.rewriters.small.teacher.scores import TokenScores, score_tokens, suggestions
from fairseq_styletx.rewriters.small.tokens import Tokens

FROM_STUDENT, FROM_EACH_ROUND, SUGGESTIONS, SCREENED = 4, 4, 3, 10
# Bounds the teacher's states held at once.
CHUNK = 64
# A word that favours the rival style by more nats than this is a leftover.
FAINT_LIFT = 0.7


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
class TaughtRanker:
    """The teacher costs a hundred times what the small models do, so they screen its proposals."""

    student: Reranker
    screening: Sequence[Step]
    networks: Networks
    tokens: Tokens
    nbest: int
    decoding: Decoding
    # Of the chunk in hand: each request's style and the likeliest other, and candidates' scores.
    _rivals: dict[Request, tuple[int, int]] = field(default_factory=dict)
    _scores: dict[Candidate, TokenScores] = field(default_factory=dict)

    @classmethod
    def over(
        cls, student: Reranker, beam: Beam, scorers: Scorers, networks: Networks, nbest: int
    ) -> "TaughtRanker":
        options = networks.options
        weights = {
            **student.weights,
            "teacher_fluency": options.teacher_fluency,
            "teacher_leftover": options.teacher_leftover,
        }
        screening = [Step(scorers.quick), Step(scorers.costly), Step(beam.log_probs, SCREENED)]
        student = replace(student, weights=weights)
        return cls(student, screening, networks, beam.tokens, nbest, beam.generator.decoding)

    def rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        chunks = (requests[n : n + CHUNK] for n in range(0, len(requests), CHUNK))
        return [ranking for chunk in chunks for ranking in self._rank(chunk)]

    def _rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        self._find_rivals(requests)
        judged: list[list[Candidate]] = [[] for _ in requests]
        offers = [found[: max(FROM_STUDENT, self.nbest)] for found in self.student.rank(requests)]
        for rounds_left in range(self.networks.options.teacher_rounds, -1, -1):
            winners = [found[:1] for found in judged]
            offers = self.student.rescore(requests, offers, [Step(self._judge)])
            judged = [best_first(old + new) for old, new in zip(judged, offers, strict=True)]
            if rounds_left:
                mended = [
                    [] if found[:1] == winner else self._mend(request, found)
                    for request, found, winner in zip(requests, judged, winners, strict=True)
                ]
                screened = self.student.rescore(requests, mended, self.screening)
                offers = [ranking[:FROM_EACH_ROUND] for ranking in screened]
        self._rivals.clear()
        self._scores.clear()
        return judged

    def _find_rivals(self, requests: Sequence[Request]) -> None:
        styles = [source.style for source in self.tokens.sources(requests)]
        sources = [self.tokens.seen(Attempt(request, request.unchanged)) for request in requests]
        verdicts = self.networks.classifier.log_probs(sources).numpy()
        verdicts[np.arange(len(requests)), styles] = -np.inf
        for request, style, row in zip(requests, styles, verdicts, strict=True):
            self._rivals[request] = style, int(row.argmax())

    def _judge(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        found = score_tokens(
            self.networks.teacher,
            list(map(self.tokens.seen, attempts)),
            [self._rivals[request] for request, _ in attempts],
        )
        for (_, candidate), scores in zip(attempts, found, strict=True):
            self._scores[candidate] = scores
        allowance = self.networks.options.rerank_allowance
        return {
            "teacher_fluency": [(scores.log_probs + allowance).sum() for scores in found],
            "teacher_leftover": [(scores.lifts + FAINT_LIFT).clip(max=0).sum() for scores in found],
        }

    def _mend(self, request: Request, judged: Sequence[Candidate]) -> list[Candidate]:
        """New candidates, each one edit away from the best so far."""
        tokens, vocabulary = self.tokens, self.tokens.vocabulary
        [source], scores = tokens.sources([request]), self._scores[judged[0]]
        words = vocabulary.group(tokens.hypothesis(Attempt(request, judged[0])).tokens)
        starts = word_starts(words)
        opposed = {w for w, value in zip(source.words, source.opposition, strict=True) if value}
        is_leftover = [
            word in opposed or scores.lifts[start] < -FAINT_LIFT
            for word, start in zip(words, starts, strict=True)
        ]
        by_token = suggestions(self.networks.teacher, scores, self._rivals[request], SUGGESTIONS)
        proposed = [[t for t in by_token[s] if vocabulary.is_word(t)] for s in starts]
        edits = single_edits(words, doubtful_places(source.words, words, is_leftover), proposed)
        outputs = dict.fromkeys(tokens.allowed(source, token_ids(output)) for output in edits)
        offers = [
            tokens.candidate(source, Hypothesis.unscored(output))
            for output in outputs
            if self.decoding.allows(source.tokens, output)
        ]
        return admitted(request, offers, known=judged)
