"""The small classifier and language model as the pipeline's judge and scorers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.pipeline.protocols import Attempt, Request, StyleVerdict
from fairseq_styletx.rewriters.small.options import RerankWeights
from fairseq_styletx.rewriters.small.scoring import terms
from fairseq_styletx.rewriters.small.scoring.candidates import Term, WordAttempt
from fairseq_styletx.rewriters.small.scoring.opposition import Opposition
from fairseq_styletx.rewriters.small.tokens import Tokens


@dataclass(frozen=True)
class ClassifierJudge:
    classifier: TextCnn
    tokens: Tokens
    least_opposition: float

    def verdicts(self, attempts: Sequence[Attempt]) -> list[StyleVerdict]:
        rows = self.classifier.log_probs(list(map(self.tokens.seen, attempts))).exp().numpy()
        styles = self.tokens.styles
        return [
            StyleVerdict(styles[row.argmax()], float(row[styles.index(request.style)]))
            for (request, _), row in zip(attempts, rows, strict=True)
        ]

    def are_neutral(self, requests: Sequence[Request]) -> list[bool]:
        return [s.opposition.max() < self.least_opposition for s in self.tokens.sources(requests)]


@dataclass(frozen=True)
class TermScorer:
    """Gives each term, under its name, of the candidates' words."""

    tokens: Tokens
    terms: Mapping[str, Term]

    def __call__(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        requests = list(dict.fromkeys(request for request, _ in attempts))
        sources = {
            request: (self.tokens.seen_words(s.tokens), s.style, s.opposition.tolist())
            for request, s in zip(requests, self.tokens.sources(requests), strict=True)
        }
        words = []
        for attempt in attempts:
            source, style, opposition = sources[attempt.request]
            output = self.tokens.vocabulary.group(self.tokens.seen(attempt))
            words.append(WordAttempt(source, output, style, opposition))
        return {name: term(words).tolist() for name, term in self.terms.items()}


class Scorers(NamedTuple):
    """The `quick` terms can choose the finalists that the `costly` ones see."""

    quick: TermScorer
    costly: TermScorer
    weights: dict[str, float]


def rerank_scorers(
    options: RerankWeights,
    push: float,
    opposition: Opposition,
    fluency: terms.Fluency | None,
    tokens: Tokens,
) -> Scorers:
    """`push` scales the terms of style. A term without weight is not computed."""
    weights = {
        "style": push * options.rerank_style,
        "edits": options.rerank_edits,
        "content": options.rerank_content,
        "repeats": options.rerank_repeats,
        "leftover": push * options.rerank_leftover,
        "clauses": push * options.rerank_clauses,
        "fluency": options.rerank_fluency,
    }

    def scorer(**named: Term | None) -> TermScorer:
        return TermScorer(tokens, {name: t for name, t in named.items() if t and weights[name]})

    surprisal = terms.word_surprisal(tokens.vocabulary)
    quick = scorer(
        style=terms.StyleLogProbability(opposition, options.rerank_temperature),
        edits=terms.few_edits,
        content=terms.KeptContent(surprisal),
        repeats=terms.Repeats(surprisal),
    )
    costly = scorer(
        leftover=terms.Leftovers(opposition),
        clauses=terms.LeftoverClauses(opposition, tokens.vocabulary),
        fluency=fluency,
    )
    return Scorers(quick, costly, weights)
