"""Logging shared by the criterions: a loss is a weighted sum of named terms."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch
from fairseq import metrics
from fairseq.criterions import FairseqCriterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist

Log = dict[str, Any]


class WeightedTermsCriterion(FairseqCriterion):
    """Every term is summed over the batch, and averaged over sentences in the logs."""

    def __init__(self, cfg: FairseqDataclass, task: Any) -> None:
        super().__init__(task)
        self.cfg = cfg

    def combine(
        self, terms: Mapping[str, tuple[float, Tensor]], sample: Batch
    ) -> tuple[Tensor, int, Log]:
        """What `forward` returns, from each term's weight and value."""
        loss = torch.stack([weight * value for weight, value in terms.values()]).sum()
        if not loss.isfinite():
            broken = [name for name, (_, value) in terms.items() if not value.isfinite()]
            raise InputError(f"the {' and '.join(broken)} loss is not finite; lower --lr")
        log: Log = {f"{name}_loss": value.detach() for name, (_, value) in terms.items()}
        log |= {
            "loss": loss.detach(),
            "ntokens": sample["ntokens"],
            "nsentences": sample["nsentences"],
        }
        return loss, sample["nsentences"], log

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        sentences = sum(log["nsentences"] for log in logging_outputs)
        for key in logging_outputs[0]:
            if key.endswith("loss"):
                total = sum(log[key] for log in logging_outputs)
                metrics.log_scalar(key, total / sentences, sentences, round=3)

    @staticmethod
    def logging_outputs_can_be_summed() -> bool:
        return True


@dataclass
class SampledConfig(FairseqDataclass):
    sampled_words: int = option(
        0, "ours: estimate the softmax from about this many words in training (0: use all)"
    )


class SampledCriterion(WeightedTermsCriterion):
    """For models that predict words. Validation always uses the whole vocabulary."""

    def shortlist(self, model: StyleModel, sample: Batch) -> Shortlist:
        return Shortlist.sampled(
            model.vocabulary_size,
            self.cfg.sampled_words if model.training else 0,
            required=torch.cat([sample["net_input"]["src_tokens"], sample["target"]], 1),
        )
