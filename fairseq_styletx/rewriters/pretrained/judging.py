"""The pretrained rewriter as its own judge and scorer.

Made to read a text as its own rewrite, the model says two things at once. Its verdict is whether
the text has the style already. And the words that it would rather not have copied are those that
speak against the style: a word-level relevance, as in Zhou et al., from one pass.
"""

import math
from collections.abc import Callable, Mapping, MutableMapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.pipeline.explanation import ExplainedLine, ExplainedWord
from fairseq_styletx.pipeline.pipeline import NO_VERDICT
from fairseq_styletx.pipeline.protocols import LOG_PROB, Attempt, Candidate, Request, StyleVerdict
from fairseq_styletx.rewriters.pretrained.copying import copied
from fairseq_styletx.rewriters.pretrained.network import Network, Scored
from fairseq_styletx.text.alignment import edits_between, word_spans
from fairseq_styletx.text.edits import Span

# A text has no style unless the model is this likely to change some word of it.
LEAST_OPPOSITION = 0.2


class StyleScores(NamedTuple):
    """The log-odds that a text has a style, and the log-probability of keeping each word for it."""

    log_odds: float
    words: list[Span]
    keeping: np.ndarray

    @property
    def probability(self) -> float:
        return math.exp(log_sigmoid(self.log_odds))

    @property
    def opposition(self) -> np.ndarray:
        return 1 - np.exp(self.keeping)


def word_keeping(
    prompts: Prompts, text: str, log_probs: np.ndarray
) -> tuple[list[Span], np.ndarray]:
    """A token counts for the first word that ends after it starts; the end, for the last."""
    words, starts = word_spans(text), [start for start, _ in prompts.spans(text)] + [len(text)]
    owners = np.searchsorted([end for _, end in words[:-1]], starts, "right")
    return words, np.bincount(owners, log_probs, len(words))[: len(words)]


def explained(
    text: str, scores: Mapping[str, StyleScores], style: str | None, opposites: Mapping[str, str]
) -> ExplainedLine:
    """Relevance is how much likelier a word is to stay in the style than in its opposite."""
    style = style or max(scores, key=lambda name: scores[name].log_odds)
    own = scores[style]
    values = own.keeping - (scores[opposites[style]].keeping if style in opposites else 0)
    words = [
        ExplainedWord(text[start:end], start, round(value, 2))
        for (start, end), value in zip(own.words, values.tolist(), strict=True)
    ]
    return ExplainedLine(text, style, round(own.probability, 3), words)


def log_sigmoid(log_odds: float) -> float:
    return -float(np.logaddexp(0, -log_odds))


@dataclass(frozen=True)
class SelfJudge:
    """`objection` is the cost of a text's marked words for a style, in nats."""

    model: Network
    objection: Callable[[str, str], float] = lambda text, style: 0.0
    # What has been read of each request's candidates, by their texts: as rewrites, and alone.
    _as_rewrites: MutableMapping[Request, dict[str, Scored]] = field(
        default_factory=WeakKeyDictionary
    )
    _alone: MutableMapping[Request, dict[str, StyleScores]] = field(
        default_factory=WeakKeyDictionary
    )

    def scores_of(self, request: Request) -> dict[str, Scored]:
        """Search adds those that it has found on its way, which spares reading them again."""
        return self._as_rewrites.setdefault(request, {})

    def score(self, triples: Sequence[tuple[str, str, str]]) -> list[Scored]:
        """Each is a source, a target and a style."""
        return self.model.read([self.model.prompts.encode(*triple) for triple in triples])

    def style_scores(self, attempts: Sequence[Attempt]) -> list[StyleScores]:
        """Of the candidates' texts by themselves. No text of a request is read twice."""
        new = {(r, c.text): None for r, c in attempts if c.text not in self._alone.get(r, ())}
        read = self.score([(text, text, request.style) for request, text in new])
        for (request, text), (log_probs, log_odds) in zip(new, read, strict=True):
            words, keeping = word_keeping(self.model.prompts, text, log_probs)
            log_odds -= self.objection(text, request.style)
            self._alone.setdefault(request, {})[text] = StyleScores(log_odds, words, keeping)
        return [self._alone[request][candidate.text] for request, candidate in attempts]

    def of_sources(self, requests: Sequence[Request]) -> list[StyleScores]:
        return self.style_scores([Attempt(request, request.unchanged) for request in requests])

    def verdicts(self, attempts: Sequence[Attempt]) -> list[StyleVerdict]:
        """A text can have several styles, so each is asked only about the one wanted."""
        opposites = self.model.settings.opposites
        return [
            StyleVerdict(
                r.style if scores.log_odds > 0 else opposites.get(r.style), scores.probability
            )
            if scores
            else NO_VERDICT
            for (r, _), scores in zip(attempts, self._if_judged(attempts), strict=True)
        ]

    def _judges(self, request: Request) -> bool:
        return request.style not in self.model.settings.unjudged_styles

    def _if_judged(self, attempts: Sequence[Attempt]) -> list[StyleScores | None]:
        found = iter(self.style_scores([a for a in attempts if self._judges(a.request)]))
        return [next(found) if self._judges(request) else None for request, _ in attempts]

    def are_neutral(self, requests: Sequence[Request]) -> list[bool]:
        return [s.opposition.max(initial=0) < LEAST_OPPOSITION for s in self.of_sources(requests)]

    def as_rewrites(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        """Features of candidates beside their sources."""
        new = [(r, c.text) for r, c in attempts if c.text not in self.scores_of(r)]
        read = self.score([(request.text, text, request.style) for request, text in new])
        for (request, text), found in zip(new, read, strict=True):
            self.scores_of(request)[text] = found
        scored = [self.scores_of(request)[candidate.text] for request, candidate in attempts]
        sources = self.of_sources([request for request, _ in attempts])
        tokens = self.model.prompts.tokens
        copies = [
            s.log_probs[:-1][np.array(copied(tokens(r.text), tokens(candidate.text)), bool)]
            for (r, candidate), s in zip(attempts, scored, strict=True)
        ]
        verdicts = [
            s.log_odds * self._judges(r) for (r, _), s in zip(attempts, scored, strict=True)
        ]
        return {
            LOG_PROB: [float(s.log_probs.sum()) for s in scored],
            "least_log_prob": [float(s.log_probs.min()) for s in scored],
            "copied": [float(values.sum()) for values in copies],
            "least_copied": [float(values.min(initial=0)) for values in copies],
            "usable": list(map(log_sigmoid, verdicts)),
            "usable_log_odds": verdicts,
            "subject": [-lost_subject(*a, s) for a, s in zip(attempts, sources, strict=True)],
            "edits": [-changed_words(*attempt) for attempt in attempts],
        }

    def by_themselves(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        """Features of candidates' style. One leftover word is enough to spoil a rewrite."""
        found = self._if_judged(attempts)
        return {
            "style": [log_sigmoid(scores.log_odds) if scores else 0.0 for scores in found],
            "leftover": [
                -worst_leftover(*a, s) if s else 0.0 for a, s in zip(attempts, found, strict=True)
            ],
        }

    def relevance(self, attempts: Sequence[Attempt]) -> list[list[float]]:
        """How likely each word is to go if the text is rewritten into the opposite style."""
        opposites = self.model.settings.opposites
        back = [Request(c.text, opposites.get(r.style, r.style)) for r, c in attempts]
        return [scores.opposition.round(3).tolist() for scores in self.of_sources(back)]


def worst_leftover(request: Request, candidate: Candidate, scores: StyleScores) -> float:
    """The chance that the model would change a word that the candidate has from its source."""
    old = {request.text[start:end].casefold() for start, end in word_spans(request.text)}
    is_old = [candidate.text[start:end].casefold() in old for start, end in scores.words]
    return float(scores.opposition[np.array(is_old, bool)].max(initial=0))


def lost_subject(request: Request, candidate: Candidate, source: StyleScores) -> float:
    """The source's words that are gone although they had nothing against the style."""
    left = {candidate.text[start:end].casefold() for start, end in word_spans(candidate.text)}
    words = (request.text[start:end].casefold() for start, end in source.words)
    return sum(
        math.exp(keeping) * min(len(word) / 6, 1)
        for word, keeping in zip(words, source.keeping, strict=True)
        if word not in left
    )


def changed_words(request: Request, candidate: Candidate) -> float:
    edits = edits_between(request.text, candidate.text)
    return sum(max(len(word_spans(edit.before)), len(word_spans(edit.after))) for edit in edits)
