"""Beam search that pays only for plausible rewrites, and reads each one's verdict on the way.

transformers' own search reads the prompt once for every row of the beam, keeps the beam full
however sure the model is, and would leave each rewrite to be read again for its verdict.
"""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch

from fairseq_styletx.models.pretrained import PretrainedRewriter


@dataclass(eq=False)
class Hypothesis:
    """`row` is its place in the cache, and `unread` what the network has yet to be given."""

    row: int
    tokens: list[int] = field(default_factory=list)
    log_probs: list[float] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    has_ended: bool = False
    log_odds: float | None = None


@torch.no_grad()
def beam_search(
    model: PretrainedRewriter,
    prompts: Sequence[list[int]],
    limits: Sequence[int],
    beam: int,
    margin: float,
) -> list[list[Hypothesis]]:
    """For each prompt, up to `beam` rewrites that end within its limit, the likeliest first.

    A hypothesis is given up when its log-probability is `margin` below the best one's.
    """
    end, device = model.prompts.end, model.device
    width = max(map(len, prompts))
    tokens = torch.tensor([[end] * (width - len(p)) + p for p in prompts], device=device)
    padding = torch.tensor([[width - len(prompt)] for prompt in prompts], device=device)
    mask = (torch.arange(width, device=device) >= padding).long()
    beams, cache = [[Hypothesis(row)] for row in range(len(prompts))], None
    while True:
        logits, cache = model.step(tokens, mask, cache)
        choices = logits.log_softmax(-1).topk(min(beam, logits.size(1)))
        values, words = choices.values.tolist(), choices.indices.tolist()
        verdicts = model.verdicts(logits).tolist()
        for number, limit in enumerate(limits):
            grown = []
            for old in beams[number]:
                if old.has_ended:
                    if not old.unread and old.log_odds is None:
                        old.log_odds = verdicts[old.row]
                    grown.append(old)
                else:
                    options = zip(words[old.row], values[old.row], strict=True)
                    grown += [
                        _extended(old, word, value, model)
                        for word, value in options
                        if word == end or len(old.tokens) < limit
                    ]
            beams[number] = _best(grown, beam, margin)
        live = [hypothesis for found in beams for hypothesis in found if hypothesis.unread]
        if not live:
            return beams
        rows = torch.tensor([hypothesis.row for hypothesis in live], device=device)
        if not torch.equal(rows, torch.arange(len(mask), device=device)):
            cache.reorder_cache(rows)
        mask = torch.nn.functional.pad(mask[rows], (0, 1), value=1)
        tokens = torch.tensor([[hypothesis.unread.pop(0)] for hypothesis in live], device=device)
        for row, hypothesis in enumerate(live):
            hypothesis.row = row


def _extended(old: Hypothesis, word: int, log_prob: float, model: PretrainedRewriter) -> Hypothesis:
    log_probs = [*old.log_probs, log_prob]
    if word == model.prompts.end:
        return Hypothesis(old.row, old.tokens, log_probs, [word, *model.prompts.question], True)
    return Hypothesis(old.row, [*old.tokens, word], log_probs, [word])


def _best(hypotheses: Sequence[Hypothesis], count: int, margin: float) -> list[Hypothesis]:
    scores = {hypothesis: sum(hypothesis.log_probs) for hypothesis in hypotheses}
    best = heapq.nlargest(count, scores, key=scores.__getitem__)
    return [hypothesis for hypothesis in best if scores[hypothesis] >= scores[best[0]] - margin]
