"""Greedy attempts at a rewrite, each steered by what was wrong with those before it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from fairseq_styletx.pipeline.protocols import Candidate, Request, Reviser
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.network import Network
from fairseq_styletx.rewriters.pretrained.search import Continuation, Task, beam_search
from fairseq_styletx.text.replacing import replaced

# In nats: for a word that the check doubts, for one that an earlier attempt brought in, and for
# one that the style uses sparingly, if the context has it.
SUSPECT_COST, REPEAT_COST, SPARING_COST = 4.0, 2.0, 2.0
# What a second attempt adds to the cost of each token that is no copy, after a likely harm.
CAUTION = 1.5
# A rewrite less likely than this to have the style was too cautious.
TIMID = 0.7


@dataclass(frozen=True)
class Attempts:
    """`closeness` is the cost of each token that is not copied from the source.

    A `varied` attempt avoids the earlier ones' new words. Any other mends the best one's fault.
    """

    model: Callable[[], Network]
    prompt: Callable[[Request], list[int]]
    closeness: float
    varied: bool = False

    def revisers(self, wanted: int) -> list[Reviser]:
        return [self, *[replace(self, varied=True)] * wanted]

    def __call__(
        self, requests: Sequence[Request], rankings: Sequence[Sequence[Candidate]] = ()
    ) -> list[list[str]]:
        if not requests:
            return []
        model, found = self.model(), dict[int, list[Continuation]]()
        tasks = [self._task(r, rankings[n] if rankings else None) for n, r in enumerate(requests)]
        for batch in batches([len(task.source) for task in tasks], model.on_cpu):
            beams = beam_search(model, [tasks[index] for index in batch], 1, asks=False)
            found |= zip(batch, beams, strict=True)
        texts = ([model.prompts.text(h.tokens) for h in found[i]] for i in range(len(requests)))
        return [
            [replaced(text, request.goal.replacements) for text in own if text]
            for request, own in zip(requests, texts, strict=True)
        ]

    def _task(self, request: Request, earlier: Sequence[Candidate] | None) -> Task:
        prompts, costs = self.model().prompts, defaultdict[int, float](float)
        source, closeness = prompts.tokens(request.text), self.closeness

        def avoid(words: Sequence[str], cost: float) -> None:
            """A word's cost falls on its first token, after which it could only be misspelt."""
            spellings = {s for word in words for s in (word, f" {word}", word.capitalize())}
            for token in {prompts.tokens(spelling)[0] for spelling in spellings if spelling}:
                if prompts.text([token]):
                    costs[token] += cost

        # Given a greeting, a model would go on to write a whole letter.
        costs.update(
            dict.fromkeys(() if "add_lines" in request.goal.may else prompts.line_breaks, 50)
        )
        typed = request.text.lower()
        said = " ".join(rewrite for _, rewrite in request.context).lower()
        avoid([w for w in request.goal.sparing if w in said and w not in typed], SPARING_COST)
        assessments = [c.assessment for c in earlier or () if c.assessment]
        avoid([word for found in assessments for word in found.suspects], SUSPECT_COST)
        if self.varied:
            words = (word.strip(".,;:!?") for c in earlier or () for word in c.text.split())
            avoid([word for word in words if word.lower() not in typed], REPEAT_COST)
            closeness /= 4
        elif earlier is not None:
            is_copy = bool(earlier) and earlier[0].text == request.text
            is_timid = assessments and (assessments[0].in_style or 1) < TIMID
            closeness = min(closeness - CAUTION, 0) if is_copy or is_timid else closeness + CAUTION
        task = Task.of(self.prompt(request), source, edit_cost=closeness, token_costs=costs)
        return task._replace(limit=task.limit * (2 if "grow" in request.goal.may else 1))
