"""The classifier's objective."""

from typing import Any

from fairseq import metrics
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.criterions.base import Log, WeightedTermsCriterion
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.models.text_cnn import TextCnn


@register_criterion("style_classification", dataclass=FairseqDataclass)
class StyleClassificationCriterion(WeightedTermsCriterion):
    """Cross-entropy in which every style weighs the same, however few sentences it has."""

    task: Any

    def forward(
        self, model: TextCnn, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        styles = sample["net_input"]["styles"]
        logits = model(sample["net_input"]["src_tokens"])
        weights = self.task.style_weights.to(logits) if model.training else None
        value = functional.cross_entropy(logits, styles, weights, reduction="sum")
        loss, size, log = self.combine({"style": (1.0, value)}, sample)
        return loss, size, log | {"correct": (logits.argmax(1) == styles).sum()}

    @classmethod
    def reduce_metrics(cls, logging_outputs: list[Log]) -> None:
        super().reduce_metrics(logging_outputs)
        sentences = sum(log["nsentences"] for log in logging_outputs)
        correct = sum(log["correct"] for log in logging_outputs)
        metrics.log_scalar("accuracy", 100 * correct / sentences, sentences, round=2)
