"""A pretrained rewriter's objective: write the good rewrites, and tell them from the bad."""

from dataclasses import dataclass

from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, WeightedTermsCriterion
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.pretrained import AdaptedModel


@dataclass
class RewritingConfig(FairseqDataclass):
    verdict_weight: float = option(3.0, "weight of judging a rewrite, against writing it")


@register_criterion("rewriting", dataclass=RewritingConfig)
class RewritingCriterion(WeightedTermsCriterion):
    def forward(
        self, model: AdaptedModel, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        if "usable" not in sample:
            raise InputError("--criterion rewriting needs --task style_pairs")
        log_probs, verdicts = model(**sample["net_input"])
        judging = functional.binary_cross_entropy_with_logits(
            verdicts, sample["usable"].float(), reduction="sum"
        )
        terms = {
            "writing": (1.0, -(log_probs.sum(1) * sample["imitate"]).sum()),
            "verdict": (self.cfg.verdict_weight, judging),
        }
        return self.combine(terms, sample)
