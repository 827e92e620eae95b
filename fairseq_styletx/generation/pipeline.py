"""From sentences to ranked rewrites: what to leave alone, search, constraints and reranking."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fairseq_styletx.data.segmentation import has_word
from fairseq_styletx.data.sentence import MAX_WORDS, Sentence, Stretch, Words, token_ids
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.generation.constraints import find_facts, find_phrases, undo_edits
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.generation.results import Status
from fairseq_styletx.generation.search import Hypothesis
from fairseq_styletx.generation.unknowns import hide_unknowns
from fairseq_styletx.scoring.candidates import Attempt, Scorer
from fairseq_styletx.scoring.opposition import Opposition
from fairseq_styletx.scoring.reranking import Reranker

# Stands for the sources' style when all that is known is that they are not in the target's.
NOT_THE_TARGET = -1


class Ranked(NamedTuple):
    hypothesis: Hypothesis
    score: float


def best_first(ranking: Iterable[Ranked]) -> list[Ranked]:
    return sorted(ranking, key=lambda ranked: -ranked.score)


class Outcome(NamedTuple):
    """One or more distinct rewrites, the best first."""

    ranking: list[Ranked]
    status: Status


class Request(NamedTuple):
    """`opposition` is how far each word speaks against `style`, from 0 to 1."""

    words: Words
    style: int
    opposition: np.ndarray
    kept: list[Stretch]

    @property
    def tokens(self) -> list[int]:
        return token_ids(self.words)


@dataclass(frozen=True)
class Pipeline:
    """Without a scorer the model's own order stands. Without `opposition` no style is checked."""

    generator: Generator
    vocabulary: Vocabulary
    opposition: Opposition | None = None
    scorer: Reranker | None = None
    keep: Sequence[str] = ()
    enabled: bool = True
    # What search pays for copying a word that is wholly against the target style.
    steering: float = 0.0
    # How many candidates the costly terms see, or 0 for all.
    finalists: int = 0

    @property
    def trust(self) -> float:
        """The weight of the model's own log-probability."""
        return 1.0

    def run(
        self,
        sentences: Sequence[Sentence],
        styles: Sequence[int],
        own_style: int | None = None,
        least_opposition: Sequence[float] = (),
    ) -> list[Outcome]:
        """Rewrite each sentence into its entry of `styles`. `own_style` is detected if None.

        A sentence is left alone if no word opposes the style as far as its `least_opposition`.
        """
        statuses: dict[int, Status] = {
            index: "skipped"
            for index, sentence in enumerate(sentences)
            if not (self.enabled and has_word(sentence.text) and len(sentence.words) <= MAX_WORDS)
        }
        usable = [index for index in range(len(sentences)) if index not in statuses]
        found = (
            self._styles([sentences[index].ids for index in usable])
            if own_style is None
            else [own_style] * len(usable)
        )
        statuses |= {
            i: "already_in_style" for i, s in zip(usable, found, strict=True) if s == styles[i]
        }
        todo = [index for index in usable if index not in statuses]
        requests = self._requests([sentences[i] for i in todo], [styles[i] for i in todo])
        if least_opposition and self.opposition:
            for index, request in zip(todo, requests, strict=True):
                if request.opposition.max() < least_opposition[index]:
                    statuses[index] = "neutral"
            requests = [r for index, r in zip(todo, requests, strict=True) if index not in statuses]
            todo = [index for index in todo if index not in statuses]
        rankings = self.rank(requests)
        reached = self._styles([ranking[0].hypothesis.tokens for ranking in rankings])

        outcomes = {
            index: Outcome([Ranked(Hypothesis.certain(sentences[index].ids), 0.0)], status)
            for index, status in statuses.items()
        }
        for index, request, ranking, style in zip(todo, requests, rankings, reached, strict=True):
            changed = ranking[0].hypothesis.tokens != request.tokens
            moved = changed and style in (None, request.style)
            outcomes[index] = Outcome(ranking, "rewritten" if moved else "not_moved")
        return [outcomes[index] for index in range(len(sentences))]

    def style_probabilities(self, sentences: Sequence[Sequence[int]]) -> np.ndarray | None:
        """The classifier's (sentences, styles) verdicts, if there is a classifier."""
        if self.opposition is None:
            return None
        known = [hide_unknowns(tokens, self.vocabulary.size) for tokens in sentences]
        return self.opposition.classifier.log_probs(known).exp().numpy()

    def seen_words(self, tokens: Sequence[int]) -> Words:
        return self.vocabulary.group(hide_unknowns(tokens, self.vocabulary.size))

    def rank(self, requests: Sequence[Request]) -> list[list[Ranked]]:
        rankings = [
            [Ranked(h, self.trust * h.log_prob) for h in found]
            for found in self._candidates(requests)
        ]
        if self.scorer is None:
            return self.with_log_probs(requests, rankings)
        rankings = self.rescore(requests, rankings, self.scorer.quick)
        rankings = self.with_log_probs(requests, list(map(self._hopeful, rankings)))
        finalists = [ranking[: self.finalists or None] for ranking in rankings]
        return self.rescore(requests, finalists, self.scorer.costly)

    def with_log_probs(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Ranked]]
    ) -> list[list[Ranked]]:
        """Have the model score the candidates that search did not find, and rank again."""
        unscored = [
            (request, hypothesis.tokens)
            for request, ranking in zip(requests, rankings, strict=True)
            for hypothesis, _ in ranking
            if not hypothesis.log_probs
        ]
        forced = iter(
            self.generator.force(
                [request.tokens for request, _ in unscored],
                [tokens for _, tokens in unscored],
                [request.style for request, _ in unscored],
            )
        )

        def scored(ranked: Ranked) -> Ranked:
            if ranked.hypothesis.log_probs:
                return ranked
            hypothesis, _ = next(forced)
            return Ranked(hypothesis, ranked.score + self.trust * hypothesis.log_prob)

        return [best_first(map(scored, ranking)) for ranking in rankings]

    def rescore(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Ranked]], scorer: Scorer
    ) -> list[list[Ranked]]:
        """Add a scorer's verdicts to the scores, and rank again."""
        attempts = []
        for request, ranking in zip(requests, rankings, strict=True):
            source = self.vocabulary.hide_unknowns(request.words)
            opposition = request.opposition.tolist()
            attempts += [
                Attempt(source, self.seen_words(hypothesis.tokens), request.style, opposition)
                for hypothesis, _ in ranking
            ]
        gains = iter(scorer(attempts).tolist())
        return [
            best_first(Ranked(h, score + next(gains)) for h, score in ranking)
            for ranking in rankings
        ]

    def allowed(self, request: Request, tokens: list[int]) -> tuple[int, ...]:
        """The rewrite with any edit to a kept word undone."""
        if not (request.kept or self.vocabulary.has_subwords):
            return tuple(tokens)
        words = undo_edits(request.words, self.vocabulary.group(tokens), request.kept)
        return tuple(token_ids(words))

    def _hopeful(self, ranking: list[Ranked]) -> list[Ranked]:
        """Those that may be finalists. The model's log-probability can only lower a score."""
        sure = [place for place, ranked in enumerate(ranking) if ranked.hypothesis.log_probs]
        is_full = 0 < self.finalists <= len(sure)
        return ranking[: sure[self.finalists - 1] + 1] if is_full else ranking

    def _styles(self, sentences: list[list[int]]) -> list[int | None]:
        verdicts = self.style_probabilities(sentences)
        return [None] * len(sentences) if verdicts is None else verdicts.argmax(1).tolist()

    def _requests(self, sentences: list[Sentence], styles: list[int]) -> list[Request]:
        sources = [sentence.word_ids for sentence in sentences]
        opposed = [np.zeros(len(words)) for words in sources]
        if self.opposition:
            opposed = self.opposition(list(map(self.vocabulary.hide_unknowns, sources)), styles)
        requests = []
        for sentence, words, style, values in zip(sentences, sources, styles, opposed, strict=True):
            values = values * [word[0] < self.vocabulary.size for word in words]
            facts = find_facts([word.text for word in sentence.words])
            # A word of several pieces is rare, and a model that touches one mostly misspells it.
            facts += [place for place, word in enumerate(words) if len(word) > 1]
            kept = [(place, place + 1) for place in facts if values[place] < 0.5]
            requests.append(Request(words, style, values, kept + find_phrases(sentence, self.keep)))
        return requests

    def _penalties(self, request: Request) -> np.ndarray:
        """A word's penalty falls on its rarest token, since other words share the rest."""
        return self.steering * np.array(
            [
                value * (token == max(word))
                for word, value in zip(request.words, request.opposition.tolist(), strict=True)
                for token in word
            ]
        )

    def _candidates(self, requests: Sequence[Request]) -> list[list[Hypothesis]]:
        """The beam's rewrites that keep what they must. Reranking may also choose the source."""
        sources, styles = [r.tokens for r in requests], [r.style for r in requests]
        penalties = list(map(self._penalties, requests)) if self.steering else []
        beams = self.generator.rewrite(sources, styles, penalties)
        candidates = []
        for request, source, beam in zip(requests, sources, beams, strict=True):
            outputs = dict.fromkeys(self.allowed(request, h.tokens) for h in beam)
            if self.scorer:
                outputs[tuple(source)] = None
            found = {tuple(h.tokens): h for h in beam}
            candidates.append([found.get(t) or Hypothesis.unscored(t) for t in outputs])
        return candidates
