"""From typed texts to results: cutting them up, what to leave alone, and what came of the rest."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import NamedTuple

from fairseq_styletx.pipeline.checking import GOOD_ENOUGH, CheckedRanker, stands
from fairseq_styletx.pipeline.confidence import confidence
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.passages import Passage, cut
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.protocols import (
    Attempt,
    Candidate,
    Check,
    Judge,
    Ranker,
    Request,
    Reviser,
    StyleVerdict,
)
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.results import Result, Rewrite, SentenceResult, Status
from fairseq_styletx.storage.card import Card
from fairseq_styletx.storage.style import Style, named_style
from fairseq_styletx.text.alignment import edits_between
from fairseq_styletx.text.language import foreign_language
from fairseq_styletx.text.messages import is_a_name, with_courtesy
from fairseq_styletx.text.passages import Layout
from fairseq_styletx.text.phrases import find_phrases
from fairseq_styletx.text.segmentation import MAX_CHARACTERS, MAX_WORDS, has_prose
from fairseq_styletx.text.wrapping import rewrapped, typed_place, unwrapped

logger = logging.getLogger(__name__)

# Stands for the sources' style when all that is known is that they are not in the target's.
NOT_THE_TARGET = ""
NO_VERDICT = StyleVerdict(None, None)


class Outcome(NamedTuple):
    """One or more distinct rewrites, the best first."""

    ranking: list[Candidate]
    status: Status


def _as_typed(result: SentenceResult, typed: str) -> SentenceResult:
    """The result with its passage's line breaks back."""
    if typed == result.source:
        return result

    def placed(problem: Problem) -> Problem:
        span = typed_place(typed, problem.start), typed_place(typed, problem.end)
        return Problem.in_source(problem.kind, typed, span, problem.after)

    rewrites = []
    for rewrite in result.rewrites:
        text = rewrapped(typed, rewrite.edits)
        edits = edits_between(typed, text) if rewrite.edits else []
        problems = list(map(placed, rewrite.problems))
        rewrites.append(replace(rewrite, text=text, edits=edits, problems=problems))
    return replace(result, source=typed, rewrites=rewrites)


def _is_a_name(request: Request) -> bool:
    """A name or a one-word label has no register, and a model would only make something up."""
    is_label = request.is_fragment and len(request.text.split()) == 1
    return not request.goal.by_meaning and (is_label or is_a_name(request.text))


def _courtesy(passage: Passage, goal: Style) -> SentenceResult:
    text = with_courtesy(passage.text, goal.courtesies)
    rewrite = Rewrite(text, None, None, edits_between(passage.text, text))
    status: Status = "rewritten" if rewrite.edits else "skipped"
    return SentenceResult(passage.text, passage.start, None, status, [rewrite])


@dataclass(frozen=True)
class Pipeline:
    """Without a judge or a check, no text's style is known."""

    ranker: Ranker
    judge: Judge | None = None
    options: RewriteOptions = field(default_factory=RewriteOptions)
    reader: Reader = field(default_factory=Reader)
    # Gives the relevance of each word of each rewrite, if that is wanted.
    relevance: Callable[[Sequence[Attempt]], Sequence[list[float]]] | None = None
    card: Card = field(default_factory=Card)
    # The one that the ranker uses.
    check: Check | None = None
    # A small model's best attempt is delivered even if its judge finds it `not_moved`.
    judges_rewrites: bool = False

    def checked(
        self, check: Check, revisers: Sequence[Reviser] = (), good_enough: float = GOOD_ENOUGH
    ) -> "Pipeline":
        options = self.options
        revisers = revisers if options.rerank else ()
        ranker = CheckedRanker(
            self.ranker, check, revisers, options.nbest, good_enough, options.varies
        )
        return replace(self, ranker=ranker, check=check)

    def rewrite(self, texts: Sequence[str], style: str) -> list[Result]:
        cut = list(map(self.passages, texts))
        done = self.rewrite_passages((passage for own in cut for passage in own), style)
        return [
            Result.of(t, list(islice(done, len(own)))) for t, own in zip(texts, cut, strict=True)
        ]

    def passages(self, text: str, layout: Layout | None = None) -> list[Passage]:
        return cut(text, self.reader.passage_words, layout)

    def rewrite_passages(self, given: Iterable[Passage], style: str) -> Iterator[SentenceResult]:
        """They may be of several texts. The work is done a chunk at a time, as it is asked for."""
        given, goal = iter(given), self.options.goal or named_style(style)
        while chunk := list(islice(given, self.reader.chunk_size)):
            own = goal if self.options.strength else Style(style)
            done = {p: _courtesy(p, own) for p in chunk if p.role == "courtesy"}
            while left := {passage: None for passage in chunk if passage not in done}:
                waits = self.reader.takes_turns
                wave = [p for p in left if not (waits and any(e in left for e in p.earlier))]
                done |= zip(wave, self._rewrite(wave, style), strict=True)
            yield from map(done.__getitem__, chunk)

    def _rewrite(self, passages: Sequence[Passage], style: str) -> Iterator[SentenceResult]:
        requests = [self.request_for(passage, style) for passage in passages]
        optional = [r for r, p in zip(requests, passages, strict=True) if not p.is_whole_text]
        starts = [passage.start for passage in passages]
        results = self.describe(requests, self.run(requests, optional), starts)
        for passage, result in zip(passages, results, strict=True):
            typed = _as_typed(result, passage.text).at_least(self.options.min_confidence)
            passage.record(typed)
            yield typed

    def request_for(self, passage: Passage, style: str) -> Request:
        request = self.request(unwrapped(passage.text), style)
        request.context = [(unwrapped(p.text), p.delivered) for p in passage.earlier]
        request.is_fragment = passage.role == "fragment"
        return request

    def request(self, text: str, style: str) -> Request:
        if len(text) > MAX_CHARACTERS:
            return Request(text, style)
        kept = {*find_phrases(text, self.options.keep), *self.reader.unreadable(text)}
        return Request(text, style, sorted(kept), self.options.goal)

    def run(self, requests: Sequence[Request], optional: Sequence[Request] = ()) -> list[Outcome]:
        """Those of the requests that are `optional` are left alone if they have no style."""
        statuses = self._reasons_to_leave(requests, optional)
        todo = [request for request in requests if request not in statuses]
        rankings = {request: [request.unchanged] for request in requests}
        rankings |= {
            r: found for r, found in zip(todo, self.ranker.rank(todo), strict=True) if found
        }
        winners = [Attempt(request, rankings[request][0]) for request in todo]
        if self.judges_rewrites:
            self.verdicts(winners)
        statuses |= {request: self._status(request, best) for request, best in winners}
        return [Outcome(rankings[request], statuses[request]) for request in requests]

    def _status(self, request: Request, best: Candidate) -> Status:
        if best.text == request.text:
            has_style = best is not request.unchanged and not self.judge and stands(request, best)
            return "already_in_style" if has_style else "not_moved"
        if best.assessment and best.assessment.problems and self.options.check:
            return "unsure"
        verdict = best.verdict if self.judges_rewrites else None
        in_style = verdict is None or verdict == NO_VERDICT or verdict.style == request.style
        return "rewritten" if in_style else "not_moved"

    def _reasons_to_leave(
        self, requests: Sequence[Request], optional: Sequence[Request]
    ) -> dict[Request, Status]:
        statuses: dict[Request, Status] = {r: "skipped" for r in requests if self._skips(r)}
        usable = [request for request in requests if request not in statuses]
        found = [self.options.source] * len(usable)
        if self.options.source is None:
            found = [v.style for v in self.verdicts([Attempt(r, r.unchanged) for r in usable])]
        statuses |= {
            r: "already_in_style" for r, s in zip(usable, found, strict=True) if s == r.style
        }
        if self.judge:
            unsettled = [request for request in optional if request not in statuses]
            neutral = compress(unsettled, self.judge.are_neutral(unsettled))
            statuses |= dict.fromkeys(neutral, "neutral")
        if self.judge and self.check and self.options.source is None:
            # Its verdict on a whole text is lenient, so no word may be against the style either.
            left = [request for request in usable if statuses.get(request) == "already_in_style"]
            for request, is_clean in zip(left, self.judge.are_neutral(left), strict=True):
                if not is_clean:
                    del statuses[request]
        return statuses

    def _skips(self, request: Request) -> bool:
        if not (self.options.strength and has_prose(request.text)):
            return True
        if self._is_too_long(request) or not self.reader.understands(request):
            return True
        if (self.check or request.is_fragment) and _is_a_name(request):
            return True
        known = self._languages()
        if known and (language := foreign_language(request.text, known)):
            logger.warning(
                f"a text that seems to be in the language {language!r} was left unchanged, as the "
                f"model knows this style only in {', '.join(map(repr, known))}: "
                f"{request.text[:30]!r}..."
            )
            return True
        return False

    def _languages(self) -> list[str]:
        """Any is tried if there are none."""
        goal = self.options.goal
        if not (goal and self.reader.follows_examples):
            return self.card.languages
        if "translate" in goal.may:
            return []
        return [goal.language] if goal.language else self.card.languages

    def _is_too_long(self, request: Request) -> bool:
        length, limit, unit = len(request.text), MAX_CHARACTERS, "characters"
        if length <= limit:
            length, limit, unit = self.reader.length(request), MAX_WORDS, "words"
        if length > limit:
            logger.warning(
                f"a sentence of {length} {unit} was left unchanged, as the limit is "
                f"{limit}: {request.text[:30]!r}..."
            )
        return length > limit

    def verdicts(self, attempts: Sequence[Attempt]) -> list[StyleVerdict]:
        """No candidate is judged twice."""
        new = list(dict.fromkeys(a for a in attempts if a.candidate.verdict is None))
        if self.judge and new:
            for (_, candidate), verdict in zip(new, self.judge.verdicts(new), strict=True):
                candidate.verdict = verdict
        return [candidate.verdict or NO_VERDICT for _, candidate in attempts]

    def describe(
        self, requests: Sequence[Request], outcomes: Sequence[Outcome], starts: Sequence[int]
    ) -> list[SentenceResult]:
        seen = [(r, o) for r, o in zip(requests, outcomes, strict=True) if o.status != "skipped"]
        shown = [
            Attempt(r, c) for r, outcome in seen for c in outcome.ranking[: self.options.nbest]
        ]
        self.verdicts([*(Attempt(request, request.unchanged) for request, _ in seen), *shown])
        relevance = dict(zip(shown, self.relevance(shown), strict=True)) if self.relevance else {}

        def rewrite(request: Request, candidate: Candidate, status: Status) -> Rewrite:
            edits, probability = candidate.edits, (candidate.verdict or NO_VERDICT).probability
            found = Rewrite(
                candidate.text,
                None if candidate.score is None else round(candidate.score, 3),
                None if probability is None else round(probability, 3),
                edits_between(request.text, candidate.text) if edits is None else edits,
                relevance.get(Attempt(request, candidate)),
                candidate.features,
                candidate.assessment.confidence if candidate.assessment else None,
                candidate.assessment.problems if candidate.assessment else [],
            )
            return replace(found, confidence=self._confidence(found, request.style, status))

        return [
            SentenceResult(
                request.text,
                start,
                (request.unchanged.verdict or NO_VERDICT).style,
                status,
                [
                    rewrite(request, candidate, status)
                    for candidate in ranking[: self.options.nbest]
                ],
            )
            for request, (ranking, status), start in zip(requests, outcomes, starts, strict=True)
        ]

    def _confidence(self, rewrite: Rewrite, style: str, status: Status) -> float | None:
        """A confidence that was fitted to this very model goes before the check's."""
        if status == "skipped":
            is_stated = self.card.confidence or self.check
            return float(not has_prose(rewrite.text)) if is_stated else None
        if self.card.confidence:
            return confidence(self.card.confidence, rewrite, style, status)
        return (
            0.0
            if self.check and status == "not_moved" and rewrite.confidence is None
            else rewrite.confidence
        )
