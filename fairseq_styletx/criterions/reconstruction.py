"""Restoring a sentence and its words' relevance: WST's first stage (Zhou et al., Eq. 3)."""

from dataclasses import dataclass

from fairseq.criterions import register_criterion
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, SampledConfig, SampledCriterion
from fairseq_styletx.criterions.terms import likelihood_loss, relevance_loss
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.encoder_decoder import EncoderDecoder


@dataclass
class ReconstructionConfig(SampledConfig):
    restoration_weight: float = option(1.0, "weight of the relevance restoration loss")


@register_criterion("relevance_reconstruction", dataclass=ReconstructionConfig)
class RelevanceReconstructionCriterion(SampledCriterion):
    def forward(
        self, model: EncoderDecoder, sample: Batch, reduce: bool = True
    ) -> tuple[Tensor, int, Log]:
        target, shortlist = sample["target"], self.shortlist(model, sample)
        decoded = model(**sample["net_input"], shortlist=shortlist)
        if decoded.relevance is None or "relevance" not in sample:
            raise InputError("this criterion needs word relevance; check --arch and --task")
        wanted = self.task.relevance.squash(sample["relevance"])
        terms = {
            "reconstruction": (1.0, likelihood_loss(decoded.log_probs, target, shortlist)),
            "restoration": (
                self.cfg.restoration_weight,
                relevance_loss(decoded.relevance, wanted, target > EOS),
            ),
        }
        return self.combine(terms, sample)
