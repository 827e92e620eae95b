"""From typed texts to results: cutting them up, what to leave alone, and what came of the rest."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress, islice
from typing import NamedTuple

from fairseq_styletx.pipeline.confidence import confidence
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import (
    Attempt,
    Candidate,
    Judge,
    Ranker,
    Request,
    StyleVerdict,
)
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.results import Result, Rewrite, SentenceResult, Status
from fairseq_styletx.storage.card import Card
from fairseq_styletx.text.alignment import edits_between
from fairseq_styletx.text.language import foreign_language
from fairseq_styletx.text.passages import passages
from fairseq_styletx.text.phrases import find_phrases
from fairseq_styletx.text.protected import prose_of
from fairseq_styletx.text.segmentation import MAX_CHARACTERS, MAX_WORDS, has_prose
from fairseq_styletx.text.wrapping import rewrapped, unwrapped

logger = logging.getLogger(__name__)

# Stands for the sources' style when all that is known is that they are not in the target's.
NOT_THE_TARGET = ""
NO_VERDICT = StyleVerdict(None, None)


class Outcome(NamedTuple):
    """One or more distinct rewrites, the best first."""

    ranking: list[Candidate]
    status: Status


class Passage(NamedTuple):
    """A sentence, or a few that are rewritten together, as typed at `start` in its text."""

    text: str
    start: int
    is_whole_text: bool


def _as_typed(result: SentenceResult, typed: str) -> SentenceResult:
    """The result with its passage's line breaks back."""
    if typed == result.source:
        return result
    texts = [rewrapped(typed, rewrite.edits) for rewrite in result.rewrites]
    rewrites = [
        replace(rewrite, text=text, edits=edits_between(typed, text) if rewrite.edits else [])
        for rewrite, text in zip(result.rewrites, texts, strict=True)
    ]
    return replace(result, source=typed, rewrites=rewrites)


@dataclass(frozen=True)
class Pipeline:
    """Without a judge no style is checked."""

    ranker: Ranker
    judge: Judge | None = None
    options: RewriteOptions = field(default_factory=RewriteOptions)
    reader: Reader = field(default_factory=Reader)
    # Gives the relevance of each word of each rewrite, if that is wanted.
    relevance: Callable[[Sequence[Attempt]], Sequence[list[float]]] | None = None
    card: Card = field(default_factory=Card)

    def rewrite(self, texts: Sequence[str], style: str) -> list[Result]:
        cut = list(map(self.passages, texts))
        done = self.rewrite_passages((passage for own in cut for passage in own), style)
        return [
            Result.of(t, list(islice(done, len(own)))) for t, own in zip(texts, cut, strict=True)
        ]

    def passages(self, text: str) -> list[Passage]:
        spans = passages(text, self.reader.passage_words)
        return [Passage(text[start:end], start, len(spans) == 1) for start, end in spans]

    def rewrite_passages(self, given: Iterable[Passage], style: str) -> Iterator[SentenceResult]:
        """They may be of several texts. The work is done a chunk at a time, as it is asked for."""
        given = iter(given)
        while chunk := list(islice(given, self.reader.chunk_size)):
            requests = [self.request(unwrapped(passage.text), style) for passage in chunk]
            optional = [r for r, p in zip(requests, chunk, strict=True) if not p.is_whole_text]
            starts = [passage.start for passage in chunk]
            results = self.describe(requests, self.run(requests, optional), starts)
            yield from map(_as_typed, results, (passage.text for passage in chunk))

    def passages_to_rewrite(self, texts: Iterable[str]) -> list[str]:
        """At most these reach the proposers."""
        typed = (passage.text for text in texts for passage in self.passages(text))
        return [unwrapped(passage) for passage in typed if has_prose(passage)]

    def request(self, text: str, style: str) -> Request:
        if len(text) > MAX_CHARACTERS:
            return Request(text, style)
        kept = {*find_phrases(text, self.options.keep), *self.reader.unreadable(text)}
        return Request(text, style, sorted(kept))

    def run(self, requests: Sequence[Request], optional: Sequence[Request] = ()) -> list[Outcome]:
        """Those of the requests that are `optional` are left alone if they have no style."""
        statuses = self._reasons_to_leave(requests, optional)
        todo = [request for request in requests if request not in statuses]
        rankings = {request: [request.unchanged] for request in requests}
        rankings |= {
            r: found for r, found in zip(todo, self.ranker.rank(todo), strict=True) if found
        }
        winners = [Attempt(request, rankings[request][0]) for request in todo]
        for (request, best), verdict in zip(winners, self._verdicts(winners), strict=True):
            in_style = verdict == NO_VERDICT or verdict.style == request.style
            statuses[request] = (
                "rewritten" if in_style and best.text != request.text else "not_moved"
            )
        return [Outcome(rankings[request], statuses[request]) for request in requests]

    def _reasons_to_leave(
        self, requests: Sequence[Request], optional: Sequence[Request]
    ) -> dict[Request, Status]:
        statuses: dict[Request, Status] = {r: "skipped" for r in requests if self._skips(r)}
        usable = [request for request in requests if request not in statuses]
        found = [self.options.source] * len(usable)
        if self.options.source is None:
            found = [v.style for v in self._verdicts([Attempt(r, r.unchanged) for r in usable])]
        statuses |= {
            r: "already_in_style" for r, s in zip(usable, found, strict=True) if s == r.style
        }
        if self.judge:
            unsettled = [request for request in optional if request not in statuses]
            neutral = compress(unsettled, self.judge.are_neutral(unsettled))
            statuses |= dict.fromkeys(neutral, "neutral")
        return statuses

    def _skips(self, request: Request) -> bool:
        if not (self.options.strength and has_prose(request.text)):
            return True
        if self._is_too_long(request) or not self.reader.understands(request):
            return True
        known = self.card.languages
        if known and (language := foreign_language(prose_of(request.text), known)):
            logger.warning(
                f"a text that seems to be in the language {language!r} was left unchanged, as the "
                f"model knows only {', '.join(map(repr, known))}: {request.text[:30]!r}..."
            )
            return True
        return False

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

    def _verdicts(self, attempts: Sequence[Attempt]) -> list[StyleVerdict]:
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
        self._verdicts([*(Attempt(request, request.unchanged) for request, _ in seen), *shown])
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
        if not self.card.confidence:
            return None
        if status == "skipped":
            return float(not has_prose(rewrite.text))
        return confidence(self.card.confidence, rewrite, style, status)
