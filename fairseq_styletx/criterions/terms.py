"""Loss terms that several objectives use. Each is summed over the batch, in nats."""

from torch import Tensor
from torch.nn import functional

from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.text_cnn import TextCnn


def likelihood_loss(log_probs: Tensor, target: Tensor, shortlist: Shortlist) -> Tensor:
    """Minus the log-likelihood of (batch, length) `target` (Li et al., Eq. 4, 5 and 14)."""
    return -shortlist.pick(log_probs, target).sum()


def style_loss(classifier: TextCnn, embedded: Tensor, styles: Tensor) -> Tensor:
    """Minus the log-probability that soft sentences have `styles` (Li et al., Eq. 15).

    embedded is (batch, length, dim) in the classifier's embeddings, and zero past the end.
    """
    return functional.cross_entropy(classifier.classify(embedded), styles, reduction="sum")


def relevance_loss(predicted: Tensor, wanted: Tensor, mask: Tensor) -> Tensor:
    """Each sentence's mean squared error over its words (Zhou et al., Eq. 5 and 13)."""
    return (((predicted - wanted).square() * mask).sum(1) / mask.sum(1).clamp(min=1)).sum()
