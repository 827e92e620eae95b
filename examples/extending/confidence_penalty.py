"""A criterion."""

from dataclasses import dataclass

from fairseq.criterions import register_criterion

from fairseq_styletx.extending import PAD, SampledConfig, SampledCriterion, likelihood_loss, option


@dataclass
class ConfidencePenaltyConfig(SampledConfig):
    confidence_weight: float = option(0.1, "weight of the predictions' negative entropy")


@register_criterion("confidence_penalty", dataclass=ConfidencePenaltyConfig)
class ConfidencePenalty(SampledCriterion):
    def forward(self, model, sample, reduce=True):
        target, shortlist = sample["target"], self.shortlist(model, sample)
        log_probs = model(**sample["net_input"], shortlist=shortlist).log_probs
        confidence = (log_probs.exp() * log_probs).sum(2)[target != PAD].sum()
        terms = {
            "likelihood": (1.0, likelihood_loss(log_probs, target, shortlist)),
            "confidence": (self.cfg.confidence_weight, confidence),
        }
        return self.combine(terms, sample)
