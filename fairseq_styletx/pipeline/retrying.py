"""Trying harder only where the best rewrite so far is doubtful."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fairseq_styletx.pipeline.protocols import Candidate, Proposer, Request
from fairseq_styletx.pipeline.reranking import Reranker, admitted, best_first


@dataclass(frozen=True)
class Retry:
    """If `needed` by a ranking, `proposer` rewrites the source, or else the best candidate."""

    needed: Callable[[Sequence[Candidate]], bool]
    proposer: Proposer
    from_best: bool = False


@dataclass(frozen=True)
class RetryingRanker:
    first: Reranker
    retries: Sequence[Retry]

    def rank(self, requests: Sequence[Request]) -> list[list[Candidate]]:
        rankings = dict(zip(requests, self.first.rank(requests), strict=True))
        for retry in self.retries:
            doubtful = [request for request, found in rankings.items() if retry.needed(found)]
            asked = doubtful
            if retry.from_best:
                asked = [Request(rankings[request][0].text, request.style) for request in doubtful]
            offers = [
                admitted(request, found, known=rankings[request])
                for request, found in zip(doubtful, retry.proposer(asked), strict=True)
            ]
            scored = self.first.rescore(doubtful, offers, self.first.steps)
            for request, found in zip(doubtful, scored, strict=True):
                rankings[request] = best_first([*rankings[request], *found])
        return [rankings[request] for request in requests]
