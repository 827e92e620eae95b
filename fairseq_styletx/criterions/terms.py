"""Loss terms that several objectives use. Each is summed over the batch, in nats."""

from torch import Tensor
from torch.nn import functional

from fairseq_styletx.data.vocabulary import PAD
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.text_cnn import TextCnn


def likelihood_loss(log_probs: Tensor, target: Tensor, shortlist: Shortlist) -> Tensor:
    """Minus the log-likelihood of (batch, length) `target` (Li et al., Eq. 4, 5 and 14)."""
    picked = log_probs.gather(2, shortlist.columns(target).unsqueeze(2)).squeeze(2)
    return -picked.masked_fill(target == PAD, 0).sum()


def style_loss(classifier: TextCnn, embedded: Tensor, styles: Tensor) -> Tensor:
    """Minus the log-probability that soft sentences have `styles` (Li et al., Eq. 15).

    embedded is (batch, length, dim) in the classifier's embeddings, and zero past the end.
    """
    return functional.cross_entropy(classifier.classify(embedded), styles, reduction="sum")
