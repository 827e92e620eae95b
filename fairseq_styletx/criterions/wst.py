"""WST's second stage: L_st + alpha L_yλ + beta L_cp + gamma L_lm (Zhou et al., Eq. 11)."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.criterions import register_criterion
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import Log, SampledConfig, SampledCriterion
from fairseq_styletx.criterions.terms import relevance_loss, style_loss
from fairseq_styletx.data.datasets import Batch
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.wst import Wst
from fairseq_styletx.rewriters.small.generation.soft import SoftSentence, generate_soft
from fairseq_styletx.rewriters.small.scoring.relevance import propagate


@dataclass
class WstCriterionConfig(SampledConfig):
    consistency_weight: float = option(1.0, "alpha, the weight of relevance consistency")
    consistency_spares_component: bool = option(
        False, "that loss does not train the style component, as in Eq. 13; slower"
    )
    content_weight: float = option(2.0, "beta, the weight of content preservation")
    fluency_weight: float = option(0.5, "gamma, the weight of fluency")
    plain_content: bool = option(False, "count style words in the content too (Eq. 16)")
    gumbel_temperature: float = option(0.5, "temperature of the soft words")
    straight_through: bool = option(False, "ours: soft words are one-hot in the forward pass")
    keep_length: bool = option(False, "ours: a soft sentence has as many words as its source")
    detach_content_gate: bool = option(
        False, "ours: the content loss cannot lower itself by moving the predicted relevance"
    )
    anchor_weight: float = option(
        0.0, "ours: weight of restoring the source's low-relevance words; needs --keep-length"
    )


def content_vector(embedded: Tensor, relevance: Tensor, mask: Tensor) -> Tensor:
    """Sum (batch, length, dim) embeddings, discounting the style words (Eq. 14)."""
    return (embedded * ((1 - relevance) * mask).unsqueeze(2)).sum(1)


def sparing(module: nn.Module, loss: Tensor) -> Tensor:
    """The same loss, with no gradient for the module's parameters.

    Detaching the module's output would also cut off the parameters that feed it.
    """
    parameters = list(module.parameters())
    gradients = torch.autograd.grad(loss, parameters, retain_graph=True, materialize_grads=True)
    for parameter, gradient in zip(parameters, gradients, strict=True):
        loss = loss - (gradient * (parameter - parameter.detach())).sum()
    return loss


def fluency_loss(
    language_model: LanguageModel,
    soft: SoftSentence,
    styles: Tensor,
    shortlist: Shortlist,
    reads_samples: bool = False,
    with_end: bool = False,
) -> Tensor:
    """The cross-entropy from the model's predictions to each direction's, averaged (Eq. 15).

    In the paper the language model reads the probability vectors, not the words drawn from them.
    No other loss bears on the step that ends a sentence, so a model could forget how to end one.
    """
    table = shortlist.rows(language_model.embed_tokens.weight)
    words = soft.words if reads_samples else soft.log_probs.exp()
    lengths = soft.mask.sum(1)
    predictions = language_model.predict(words @ table, lengths, styles, shortlist)
    expected = (soft.log_probs.exp() * torch.stack(predictions).mean(0)).sum(2)
    places = torch.arange(soft.mask.size(1), device=lengths.device)
    return -(expected * (places < lengths.unsqueeze(1) + with_end)).sum()


def anchor_loss(
    soft: SoftSentence, source: Tensor, relevance: Tensor, shortlist: Shortlist
) -> Tensor:
    """Minus the log-likelihood of the source's own word at each place where it has no style."""
    return -(shortlist.pick(soft.log_probs, source) * (relevance == 0)).sum()


def unwrapped(model: Any) -> Any:
    """The model inside fairseq's wrappers for several processes."""
    while hasattr(model, "module"):
        if isinstance(model, nn.parallel.DistributedDataParallel):
            # It shares only gradients that come through `forward`, and soft words come by steps.
            raise InputError("in several processes, --criterion wst needs --ddp-backend legacy_ddp")
        model = model.module
    return model


@register_criterion("wst", dataclass=WstCriterionConfig)
class WstCriterion(SampledCriterion):
    def forward(self, model: Any, sample: Batch, reduce: bool = True) -> tuple[Tensor, int, Log]:
        cfg, task = self.cfg, self.task
        model = unwrapped(model)
        if not isinstance(model, Wst) or "relevance" not in sample:
            raise InputError("--criterion wst needs a wst --arch and --task wst_transfer")
        if cfg.anchor_weight and not cfg.keep_length:
            raise InputError("--anchor-weight compares words place by place; add --keep-length")
        source, own_styles = sample["target"], sample["net_input"]["styles"]
        count = len(task.corpus.styles)
        styles = (own_styles + torch.randint_like(own_styles, 1, count)) % count
        shortlist = self.shortlist(model, sample)
        soft = generate_soft(
            model,
            source,
            styles,
            shortlist,
            cfg.gumbel_temperature,
            cfg.straight_through,
            cfg.keep_length,
        )
        source_relevance = task.relevance.squash(sample["relevance"])

        judged = task.classifier.embed_soft(soft.words, shortlist) * soft.mask.unsqueeze(2)
        with torch.no_grad():
            measured = task.relevance.squash(propagate(task.classifier, judged, styles))
        consistency = relevance_loss(soft.relevance, measured, soft.mask)
        if cfg.consistency_spares_component and model.style_component and consistency.requires_grad:
            consistency = sparing(model.style_component, consistency)
        terms = {
            "style": (1.0, style_loss(task.classifier, judged, styles)),
            "consistency": (cfg.consistency_weight, consistency),
            "content": (
                cfg.content_weight,
                self.content_loss(model, source, source_relevance, soft, shortlist),
            ),
        }
        if cfg.fluency_weight:
            terms["fluency"] = (
                cfg.fluency_weight,
                fluency_loss(
                    task.language_model,
                    soft,
                    styles,
                    shortlist,
                    cfg.straight_through,
                    not cfg.keep_length,
                ),
            )
        if cfg.anchor_weight:
            terms["anchor"] = (
                cfg.anchor_weight,
                anchor_loss(soft, source, source_relevance, shortlist),
            )
        return self.combine(terms, sample)

    def content_loss(
        self,
        model: Wst,
        source: Tensor,
        relevance: Tensor,
        soft: SoftSentence,
        shortlist: Shortlist,
    ) -> Tensor:
        """The squared distance between the content of the source and of the output (Eq. 14)."""
        predicted = soft.relevance.detach() if self.cfg.detach_content_gate else soft.relevance
        if self.cfg.plain_content:
            relevance, predicted = torch.zeros_like(relevance), torch.zeros_like(predicted)
        embedded = soft.words @ shortlist.rows(model.embed_tokens.weight).float()
        before = content_vector(model.embed_tokens(source), relevance, source > EOS)
        return (before - content_vector(embedded, predicted, soft.mask)).square().sum()
