"""Checking the best candidates, and trying others until one passes with confidence."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_styletx.pipeline.protocols import (
    Attempt,
    Candidate,
    Check,
    Ranker,
    Request,
    Reviser,
    StyleVerdict,
)
from fairseq_styletx.pipeline.reranking import admitted
from fairseq_styletx.text.overlap import is_a_variant

# With less confidence than this, another attempt is worth its time.
GOOD_ENOUGH = 0.65


def assess(check: Check, attempts: Sequence[Attempt]) -> None:
    """No candidate is checked twice."""
    new = list(dict.fromkeys(attempt for attempt in attempts if not attempt.candidate.assessment))
    for (request, candidate), found in zip(new, check(new) if new else (), strict=True):
        candidate.assessment = found
        candidate.features |= found.features
        if found.in_style is not None and candidate.verdict is None:
            style = request.style if found.in_style > 0.5 else request.goal.opposite or None
            candidate.verdict = StyleVerdict(style, found.in_style)


def stands(request: Request, candidate: Candidate) -> bool:
    """The check cannot tell a lone text's style, so a copy stands only on its model's verdict."""
    if candidate.text == request.text:
        return bool(candidate.verdict and candidate.verdict.style == request.style)
    return bool(candidate.assessment and candidate.assessment.passed)


def _is_new(attempt: Attempt, earlier: Sequence[Candidate]) -> bool:
    passed = (other.text for other in earlier if stands(attempt.request, other))
    return is_a_variant(attempt.candidate.text, passed)


def _confidence(candidate: Candidate) -> float:
    """Where only the rules can tell, they are all that there is to go by."""
    found = candidate.assessment.confidence if candidate.assessment else None
    return 1.0 if found is None else found


@dataclass(frozen=True)
class CheckedRanker:
    """Those that pass come first, by their confidence. A copy comes last, unless it stands.

    It goes on until so many as are `wanted` have passed, or nothing is left to try. If it `varies`,
    a candidate that is worded like one that has passed is not even checked.
    """

    first: Ranker
    check: Check
    revisers: Sequence[Reviser] = ()
    wanted: int = 1
    good_enough: float = GOOD_ENOUGH
    varies: bool = False

    def rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        waiting = dict(zip(requests, self.first.rank(requests), strict=True))
        checked: dict[Request, list[Candidate]] = {request: [] for request in requests}
        revisers = list(self.revisers)
        while doubtful := [r for r in requests if not self._is_settled(r, checked[r])]:
            if not any(map(waiting.get, doubtful)):
                if not revisers:
                    break
                offers = revisers.pop(0)(doubtful, [checked[request] for request in doubtful])
                waiting = {
                    r: admitted(r, o, checked[r]) for r, o in zip(doubtful, offers, strict=True)
                }
            attempts = [Attempt(r, waiting[r].pop(0)) for r in doubtful if waiting[r]]
            if self.varies:
                attempts = [a for a in attempts if _is_new(a, checked[a.request])]
            assess(self.check, [a for a in attempts if a.candidate.text != a.request.text])
            for request, candidate in attempts:
                checked[request] = self._ranked(request, [*checked[request], candidate])
        return [checked[request] for request in requests]

    def _is_settled(self, request: Request, ranking: Sequence[Candidate]) -> bool:
        passed = [candidate for candidate in ranking if stands(request, candidate)]
        is_copy = any(candidate.text == request.text for candidate in passed)
        # Where it cannot tell the style, the check would like the most timid attempt best.
        is_judged = bool(passed and passed[0].assessment and passed[0].assessment.in_style)
        return is_copy or (
            len(passed) >= self.wanted and _confidence(passed[0]) >= self.good_enough * is_judged
        )

    def _ranked(self, request: Request, candidates: list[Candidate]) -> list[Candidate]:
        def merit(candidate: Candidate) -> tuple[bool, bool, float]:
            counts = stands(request, candidate)
            return counts, counts or candidate.text != request.text, _confidence(candidate)

        for candidate in candidates:
            candidate.score = _confidence(candidate) - (not stands(request, candidate))
        return sorted(candidates, key=merit, reverse=True)
