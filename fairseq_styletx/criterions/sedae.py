"""SE-DAE's objective: λ · likelihood loss + (1 - λ) · style loss (Li et al., Eq. 16)."""

from dataclasses import dataclass

import torch
from fairseq.criterions import register_criterion
from fairseq.dataclass import FairseqDataclass
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, WeightedTermsCriterion
from fairseq_styletx.criterions.terms import likelihood_loss, style_loss
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.models.shortlist import Shortlist


@dataclass
class SedaeCriterionConfig(FairseqDataclass):
    mle_weight: float = option(0.3, "λ, the likelihood's weight; 1 switches the style loss off")
    sampled_words: int = option(
        0, "ours: estimate the softmax from about this many words in training (0: use all)"
    )


@register_criterion("sedae", dataclass=SedaeCriterionConfig)
class SedaeCriterion(WeightedTermsCriterion):
    """The likelihood loss is per token and the style loss per sentence.

    The classifier reads the decoder's distributions, since chosen words have no gradient.
    """

    def forward(
        self, model: Rewriter, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        inputs, target = sample["net_input"], sample["target"]
        shortlist = Shortlist.sampled(
            model.vocabulary_size,
            self.cfg.sampled_words if model.training else 0,
            required=torch.cat([inputs["src_tokens"], target], 1),
        )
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
