"""Gathering proposers' candidates, and ranking them by a weighted sum of their features."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_styletx.pipeline.constraints import allowed
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Proposer, Request, Scorer

Rankings = Sequence[Sequence[Candidate]]


class Step(NamedTuple):
    """A scorer that sees only the best `finalists` so far, or all if that is 0.

    If it can only lower a score and only the winner is wanted, it may be `lazy`: it then sees the
    others only where the leader falls behind one of them.
    """

    scorer: Scorer
    finalists: int = 0
    lazy: bool = False


def best_first(candidates: Iterable[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: -(candidate.score or 0.0))


def attempts_of(requests: Sequence[Request], rankings: Rankings) -> list[Attempt]:
    return [
        Attempt(request, candidate)
        for request, ranking in zip(requests, rankings, strict=True)
        for candidate in ranking
    ]


def admitted(
    request: Request, offers: Iterable[Candidate | str], known: Iterable[Candidate] = ()
) -> list[Candidate]:
    """The offers that keep what they must, and that differ from each other and from `known`."""
    found: dict[str, Candidate] = {}
    for offer in offers:
        if candidate := allowed(request, Candidate(offer) if isinstance(offer, str) else offer):
            found.setdefault(candidate.text, candidate)
    for candidate in known:
        found.pop(candidate.text, None)
    return list(found.values())


def _leaders(ranking: Sequence[Candidate], count: int) -> Sequence[Candidate]:
    """The first `count`. One that still lacks a feature of the others' may fall, so is extra."""
    most = max((len(candidate.features) for candidate in ranking), default=0)
    sure = [place for place, candidate in enumerate(ranking) if len(candidate.features) == most]
    return ranking[: sure[count - 1] + 1] if 0 < count <= len(sure) else ranking


def _add_features(scorer: Scorer, requests: Sequence[Request], rankings: Rankings) -> None:
    if attempts := attempts_of(requests, rankings):
        for name, values in scorer(attempts).items():
            for (_, candidate), value in zip(attempts, values, strict=True):
                candidate.features[name] = float(value)


@dataclass(frozen=True)
class Reranker:
    """A feature without a weight counts for nothing, and ties go to the earlier candidate."""

    proposers: Sequence[Proposer]
    steps: Sequence[Step]
    weights: Mapping[str, float]

    def rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        proposals = [propose(requests) for propose in self.proposers]
        candidates = [
            admitted(request, (offer for offers in own for offer in offers))
            for request, *own in zip(requests, *proposals, strict=True)
        ]
        return self.rescore(requests, candidates, self.steps)

    def rescore(
        self, requests: Sequence[Request], rankings: Rankings, steps: Sequence[Step]
    ) -> list[list[Candidate]]:
        """Add each step's features to the candidates, and rank again."""
        ranked = list(map(self.ranked, rankings))
        for scorer, finalists, lazy in steps:
            rankings = [_leaders(ranking, finalists) for ranking in ranked]
            if lazy:
                _add_features(scorer, requests, [ranking[:1] for ranking in rankings])
                rankings = [r[:1] if self.ranked(r)[:1] == r[:1] else r for r in rankings]
            _add_features(scorer, requests, [ranking[lazy:] for ranking in rankings])
            ranked = list(map(self.ranked, rankings))
        return ranked

    def ranked(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        for candidate in candidates:
            features = candidate.features.items()
            candidate.score = sum(self.weights.get(name, 0.0) * value for name, value in features)
        return best_first(candidates)
