"""The language models' objective."""

from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_styletx.criterions.base import Log, SampledConfig, SampledCriterion
from fairseq_styletx.criterions.terms import likelihood_loss
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.models.language_model import LanguageModel


@register_criterion("style_language_modeling", dataclass=SampledConfig)
class StyleLanguageModelingCriterion(SampledCriterion):
    def forward(
        self, model: LanguageModel, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        target, shortlist = sample["target"], self.shortlist(model, sample)
        predictions = model(target, sample["net_input"]["styles"], shortlist)
        terms = {
            direction: (1 / len(predictions), likelihood_loss(log_probs, target, shortlist))
            for direction, log_probs in zip(["forward", "backward"], predictions, strict=False)
        }
        return self.combine(terms, sample)
