"""From sentences to ranked rewrites: what to leave alone, search, constraints and reranking."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from fairseq_styletx.data.sentence import MAX_WORDS, Words
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.generation.constraints import Stretch, find_facts, find_phrases, undo_edits
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.generation.search import Hypothesis
from fairseq_styletx.generation.unknowns import hide_unknowns
from fairseq_styletx.scoring.candidates import Attempt, Scorer
from fairseq_styletx.scoring.opposition import Opposition

# "skipped" is an empty or overlong sentence, or any at strength 0.
Status = Literal["rewritten", "already_in_style", "not_moved", "skipped"]


# Stands for the sources' style when all that is known is that they are not in the target's.
NOT_THE_TARGET = -1


class Ranked(NamedTuple):
    hypothesis: Hypothesis
    score: float


class Outcome(NamedTuple):
    """One or more distinct rewrites, the best first."""

    ranking: list[Ranked]
    status: Status


@dataclass(frozen=True)
class Pipeline:
    """Without a scorer the model's own order stands. Without `opposition` no style is checked."""

    generator: Generator
    vocabulary: Vocabulary
    opposition: Opposition | None = None
    scorer: Scorer | None = None
    keep: Sequence[str] = ()
    enabled: bool = True
    # What search pays for copying a word that is wholly against the target style.
    steering: float = 0.0

    def run(
        self, sources: Sequence[list[int]], styles: Sequence[int], own_style: int | None = None
    ) -> list[Outcome]:
        """Rewrite each source into its entry of `styles`. `own_style` is detected if not given."""
        statuses: dict[int, Status] = {
            index: "skipped"
            for index, source in enumerate(sources)
            if not (self.enabled and 0 < len(source) <= MAX_WORDS)
        }
        usable = [index for index in range(len(sources)) if index not in statuses]
        found = (
            self._styles([sources[i] for i in usable])
            if own_style is None
            else [own_style] * len(usable)
        )
        statuses |= {
            i: "already_in_style" for i, s in zip(usable, found, strict=True) if s == styles[i]
        }
        todo = [index for index in usable if index not in statuses]
        rankings = self._rank([sources[i] for i in todo], [styles[i] for i in todo])
        reached = self._styles([ranking[0].hypothesis.tokens for ranking in rankings])

        outcomes = {
            index: Outcome([Ranked(Hypothesis.certain(sources[index]), 0.0)], status)
            for index, status in statuses.items()
        }
        for index, ranking, style in zip(todo, rankings, reached, strict=True):
            moved = ranking[0].hypothesis.tokens != sources[index] and style in (
                None,
                styles[index],
            )
            outcomes[index] = Outcome(ranking, "rewritten" if moved else "not_moved")
        return [outcomes[index] for index in range(len(sources))]

    def _styles(self, sentences: list[list[int]]) -> list[int | None]:
        if self.opposition is None:
            return [None] * len(sentences)
        known = [hide_unknowns(tokens, self.vocabulary.size) for tokens in sentences]
        return self.opposition.classifier.log_probs(known).argmax(1).tolist()

    def _words(self, tokens: list[int]) -> Words:
        return self.vocabulary.group(hide_unknowns(tokens, self.vocabulary.size))

    def _opposition(self, sources: list[list[int]], styles: list[int]) -> list[np.ndarray]:
        """How far each word speaks against the target style, from 0 to 1. Unknown words do not."""
        if self.opposition is None:
            return [np.zeros(len(source)) for source in sources]
        opposed = self.opposition(list(map(self._words, sources)), styles)
        return [
            words * (np.array(source) < self.vocabulary.size)
            for words, source in zip(opposed, sources, strict=True)
        ]

    def _kept(self, source: list[int], opposition: np.ndarray) -> list[Stretch]:
        words = self.vocabulary.spell(source)
        facts = [(place, place + 1) for place in find_facts(words) if opposition[place] < 0.5]
        return find_phrases(words, self.keep) + facts

    def _candidates(self, sources: list[list[int]], styles: list[int]) -> list[list[Hypothesis]]:
        """The beam's rewrites that keep what they must. Reranking may also choose the source."""
        opposition = self._opposition(sources, styles)
        penalties = [self.steering * words for words in opposition]
        candidates, unscored = [], []
        for index, beam in enumerate(self.generator.rewrite(sources, styles, penalties)):
            source, kept = sources[index], self._kept(sources[index], opposition[index])
            outputs = [undo_edits(source, h.tokens, kept) for h in beam] + [source] * bool(
                self.scorer
            )
            found = {tuple(h.tokens): h for h in beam}
            distinct = dict.fromkeys(map(tuple, outputs))
            candidates.append([found[tokens] for tokens in distinct if tokens in found])
            unscored += [(index, list(tokens)) for tokens in distinct if tokens not in found]
        forced = self.generator.force(
            [sources[index] for index, _ in unscored],
            [output for _, output in unscored],
            [styles[index] for index, _ in unscored],
        )
        for (index, _), (hypothesis, _) in zip(unscored, forced, strict=True):
            candidates[index].append(hypothesis)
        return candidates

    def _rank(self, sources: list[list[int]], styles: list[int]) -> list[list[Ranked]]:
        candidates = self._candidates(sources, styles)
        scores = np.array([h.log_prob for hypotheses in candidates for h in hypotheses])
        if self.scorer:
            scores += self.scorer(
                [
                    Attempt(source, self._words(h.tokens), style)
                    for source, style, hypotheses in zip(
                        map(self._words, sources), styles, candidates, strict=True
                    )
                    for h in hypotheses
                ]
            )
        remaining = iter(scores.tolist())
        return [
            sorted((Ranked(h, next(remaining)) for h in hypotheses), key=lambda r: -r.score)
            for hypotheses in candidates
        ]
