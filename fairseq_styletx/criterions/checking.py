"""The check's objective: a reader's verdict on a rewrite, and the words that it rests on."""

from dataclasses import dataclass

import torch
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, WeightedTermsCriterion
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.readings import HARMS
from fairseq_styletx.models.check import CheckModel


@dataclass
class CheckingConfig(FairseqDataclass):
    kind_weight: float = option(
        0.3, "weight of naming a harm's kind, beside finding that there is one"
    )
    token_weight: float = option(0.2, "weight of each token's being at fault")


@register_criterion("checking", dataclass=CheckingConfig)
class CheckingCriterion(WeightedTermsCriterion):
    def forward(
        self, model: CheckModel, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        if "token_labels" not in sample:
            raise InputError("--criterion checking needs --task style_check")
        log_probs, log_odds = model(**sample["net_input"])
        verdicts, labels = sample["verdicts"], sample["token_labels"]
        harmless = log_probs.size(1) - len(HARMS)
        exact = log_probs.gather(1, verdicts.unsqueeze(1)).squeeze(1)
        coarse = torch.where(verdicts < harmless, exact, log_probs[:, harmless:].logsumexp(1))
        known = labels >= 0
        tokens = functional.binary_cross_entropy_with_logits(
            log_odds[known], labels[known], reduction="sum"
        )
        terms = {
            "verdict": (1.0, -coarse.sum()),
            "kind": (self.cfg.kind_weight, (coarse - exact).sum()),
            "token": (self.cfg.token_weight, tokens),
        }
        return self.combine(terms, sample)
