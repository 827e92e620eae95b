"""SE-DAE's objective: λ · likelihood loss + (1 - λ) · style loss (Li et al., Eq. 16)."""

from dataclasses import dataclass

from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, SampledConfig, SampledCriterion
from fairseq_styletx.criterions.terms import likelihood_loss, style_loss
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.models.encoder_decoder import EncoderDecoder


@dataclass
class SedaeCriterionConfig(SampledConfig):
    mle_weight: float = option(0.3, "λ, the likelihood's weight; 1 switches the style loss off")


@register_criterion("sedae", dataclass=SedaeCriterionConfig)
class SedaeCriterion(SampledCriterion):
    """The likelihood loss is per token and the style loss per sentence.

    The classifier reads the decoder's distributions, since chosen words have no gradient.
    """

    def forward(
        self, model: EncoderDecoder, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        inputs, target = sample["net_input"], sample["target"]
        shortlist = self.shortlist(model, sample)
        log_probs = model(**inputs, shortlist=shortlist).log_probs
        weight = self.cfg.mle_weight
        mean_length = sample["ntokens"] / sample["nsentences"]
        terms = {"mle": (weight, likelihood_loss(log_probs, target, shortlist) / mean_length)}
        if weight < 1:
            classifier = self.task.classifier
            embedded = classifier.embed_soft(log_probs.exp(), shortlist) * (target > EOS).unsqueeze(
                2
            )
            terms["style"] = (1 - weight, style_loss(classifier, embedded, inputs["styles"]))
        return self.combine(terms, sample)
