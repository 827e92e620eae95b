"""Attempts at a rewrite, each steered by what was wrong with those before it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.protocols import Candidate, Request, Reviser
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.copying import START, source_pairs
from fairseq_styletx.rewriters.pretrained.network import Network
from fairseq_styletx.rewriters.pretrained.search import Task, beam_search
from fairseq_styletx.storage.style import Style
from fairseq_styletx.text.overlap import folded_words
from fairseq_styletx.text.phrases import occurrences
from fairseq_styletx.text.replacing import replaced


class _Search(NamedTuple):
    beam: int
    margin: float
    copy_weight: float = 0.0


# In nats: for a word that the check doubts, for one that an earlier attempt brought in, and for
# one that the style uses sparingly, if the context has it.
SUSPECT_COST, REPEAT_COST, SPARING_COST = 4.0, 2.0, 2.0
# For each pair of words that a variant shares with an earlier one, and in the attempts to spare.
REWORDING_COST, SPARE_REWORDING_COSTS = 3.0, (4.0, 2.0)
# What a second attempt adds to the cost of each token that is no copy, after a likely harm.
CAUTION = 1.5
# A rewrite less likely than this to have the style was too cautious.
TIMID = 0.7
# For a word that several of a style's pairs drop, and none keeps.
DROPPED_COST = 8.0
# Where new words are dear, a greedy search deletes its way into a broken sentence.
CLOSE_BEAM, MARGIN = 2, 4.0
# An adapter would rather copy than choose among replacements, most of all for an implied opinion.
FOR_WORDING, FOR_MEANING = _Search(3, 3.0, 0.5), _Search(3, 3.0, 2.0)


def _spellings(prompts: Prompts, words: Sequence[str]) -> list[list[int]]:
    """The tokens of each, wherever in a sentence it may come to stand."""
    spellings = {s for word in words if word for s in (word, f" {word}", word.capitalize())}
    return list(map(prompts.tokens, spellings))


def _overused(request: Request) -> list[str]:
    """The style's sparing phrases that an earlier passage's rewrite has, and the source lacks."""
    before = "\n".join(rewrite for _, rewrite in request.context)
    said, typed = (
        {phrase for phrase, *_ in occurrences(text, request.goal.sparing)}
        for text in (before, request.text)
    )
    return sorted(said - typed)


@dataclass(frozen=True)
class Attempts:
    """`closeness` is the cost of each token that is not copied from the source.

    A `varied` attempt avoids the earlier ones' new words, or else pays `rewording` to repeat any of
    their phrases. Any other mends the best one's fault. A style that `is_learnt` is written by an
    adapter, whose probabilities are true enough to search by and to pass on.
    """

    model: Callable[[], Network]
    prompt: Callable[[Request], list[int]]
    closeness: float
    is_learnt: bool = False
    is_greedy: bool = False
    varied: bool = False
    rewording: float = 0.0

    def revisers(self, options: RewriteOptions) -> list[Reviser]:
        if options.varies and options.nbest > 1:
            costs = [REWORDING_COST] * (options.nbest - 1) + [*SPARE_REWORDING_COSTS]
            return [replace(self, varied=True, rewording=cost) for cost in costs]
        return [self, *[replace(self, varied=True)] * options.nbest]

    def __call__(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Candidate]] = ()
    ) -> list[list[Candidate]]:
        if not requests:
            return []
        goal, earlier = requests[0].goal, dict(zip(requests, rankings, strict=bool(rankings)))
        model, (width, margin, _) = self.model(), self._search(goal)
        tasks = [self._task(model.prompts, request, earlier.get(request)) for request in requests]
        found: dict[int, list[Candidate]] = {}
        for batch in batches([len(task.source) for task in tasks], model.on_cpu):
            beams = beam_search(model, [tasks[i] for i in batch], width, margin, asks=False)
            for index, beam in zip(batch, beams, strict=True):
                found[index] = [
                    Candidate(
                        replaced(text, goal.replacements),
                        log_probs=own.log_probs if self.is_learnt else (),
                    )
                    for own in (beam if self.is_learnt else beam[:1])
                    if (text := model.prompts.text(own.tokens))
                ]
        return [found[index] for index in range(len(requests))]

    def _search(self, goal: Style) -> _Search:
        if self.is_learnt and not self.is_greedy:
            return FOR_MEANING if goal.by_meaning else FOR_WORDING
        return _Search(CLOSE_BEAM if goal.novelty else 1, MARGIN)

    def _stale(
        self, prompts: Prompts, earlier: Sequence[Candidate]
    ) -> dict[tuple[int, int], float]:
        """Only a word in lower case may give way, so that no name, number or spelling does."""
        costs = defaultdict[tuple[int, int], float](float)
        for candidate in earlier if self.rewording else ():
            tokens = prompts.tokens(candidate.text)
            for before, token in source_pairs(tokens):
                word = prompts.text([token])
                starts_a_word = prompts.tokens(f" {word}") == [token] and word.islower()
                if word.isalpha() and (starts_a_word or before == START):
                    costs[before, token] = self.rewording
        return costs

    def _task(
        self, prompts: Prompts, request: Request, earlier: Sequence[Candidate] | None
    ) -> Task:
        source, closeness = prompts.tokens(request.text), self.closeness
        costs = defaultdict[int, float](float)

        def avoid(words: Sequence[str], cost: float) -> None:
            """A word's cost falls on its first token, after which it could only be misspelt."""
            for token in {first for first, *_ in _spellings(prompts, words)}:
                if prompts.text([token]):
                    costs[token] += cost

        # Given a greeting, a model would go on to write a whole letter.
        costs.update(
            dict.fromkeys(() if "add_lines" in request.goal.may else prompts.line_breaks, 50)
        )
        typed = set(folded_words(request.text))
        if novelty := request.goal.novelty:
            # A gain for the source's own tokens comes to the same as a cost for all others.
            for token in {prompts.end, *chain(*_spellings(prompts, request.text.split()))}:
                costs[token] -= novelty
            avoid([w for w in request.goal.unwanted_words if w in typed], DROPPED_COST + novelty)
        avoid(_overused(request), SPARING_COST)
        assessments = [c.assessment for c in earlier or () if c.assessment]
        avoid([word for found in assessments for word in found.suspects], SUSPECT_COST)
        if self.varied:
            words = (word.strip(".,;:!?") for c in earlier or () for word in c.text.split())
            new = [word for word in words if not typed.issuperset(folded_words(word))]
            avoid([] if self.rewording else new, REPEAT_COST)
            closeness /= 4
        elif earlier is not None:
            is_copy = bool(earlier) and earlier[0].text == request.text
            is_timid = assessments and (assessments[0].in_style or 1) < TIMID
            closeness = min(closeness - CAUTION, 0) if is_copy or is_timid else closeness + CAUTION
        task = Task.of(
            self.prompt(request),
            source,
            copy_weight=self._search(request.goal).copy_weight,
            edit_cost=closeness,
            token_costs=costs,
            pair_costs=self._stale(prompts, earlier or ()),
        )
        return task._replace(limit=task.limit * (2 if "grow" in request.goal.may else 1))
