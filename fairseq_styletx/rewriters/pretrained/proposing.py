"""The pretrained rewriter as a proposer."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.judging import SelfJudge
from fairseq_styletx.rewriters.pretrained.network import Network, Scored
from fairseq_styletx.rewriters.pretrained.search import Continuation, Task, beam_search
from fairseq_styletx.rewriters.pretrained.steering import Steerer


@dataclass(frozen=True)
class BeamProposer:
    """Proposes up to `beam` rewrites within `margin` of the best. `copy_weights` are by style."""

    judge: SelfJudge
    beam: int = 1
    margin: float = math.inf
    copy_weights: Mapping[str, float] = field(default_factory=dict)
    steerer: Steerer = field(default_factory=Steerer)

    @property
    def model(self) -> Network:
        return self.judge.model

    def __call__(self, requests: Sequence[Request]) -> list[list[str]]:
        tasks = list(map(self._task, requests))
        found: dict[int, list[str]] = {}
        # Only the prompts are read at once, so a batch has room for a few rows of each.
        sizes = [math.ceil(self.beam / 4) * len(task.prompt) for task in tasks]
        for batch in batches(sizes, self.model.on_cpu):
            own = [tasks[index] for index in batch]
            beams = beam_search(self.model, own, self.beam, self.margin)
            found |= {i: self._texts(requests[i], b) for i, b in zip(batch, beams, strict=True)}
        return [found[index] for index in range(len(requests))]

    def _task(self, request: Request) -> Task:
        source = self.model.prompts.tokens(request.text)
        prompt = self.model.prompts.prompt(request.text, request.style)
        return Task.of(
            prompt,
            source,
            copy_weight=self.copy_weights.get(request.style, 0.0),
            edit_cost=self.steerer.edit_cost(request),
            token_costs=self.steerer.token_costs(request, self.model.prompts),
        )

    def _texts(self, request: Request, hypotheses: Sequence[Continuation]) -> list[str]:
        texts = []
        for hypothesis in hypotheses:
            text = self.model.prompts.text(hypothesis.tokens)
            # The replacement character is what decoding makes of half an emoji.
            if text and text.count("\ufffd") <= request.text.count("\ufffd"):
                texts.append(text)
                is_as_written = self.model.prompts.tokens(text) == hypothesis.tokens
                if is_as_written and hypothesis.log_odds is not None:
                    scored = Scored(np.array(hypothesis.log_probs), hypothesis.log_odds)
                    self.judge.scores_of(request)[text] = scored
        return texts
