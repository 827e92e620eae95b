"""What a user's own `--user-dir` builds on. Importing this registers all of our components."""

# First, since it mends fairseq for the rest.
import fairseq_styletx.tasks  # noqa: F401
from fairseq_styletx.compat import option
from fairseq_styletx.criterions.base import SampledConfig, SampledCriterion
from fairseq_styletx.criterions.terms import likelihood_loss
from fairseq_styletx.data.datasets import Pair
from fairseq_styletx.data.vocabulary import PAD
from fairseq_styletx.models.encoder_decoder import Decoded, EncoderDecoder, Memory
from fairseq_styletx.models.layers import dot_attention, masked_mean, token_embedding
from fairseq_styletx.tasks.denoising import DenoisingConfig, StyleDenoisingTask
from fairseq_styletx.tasks.parts.training import TrainingConfig, TrainingTask

__all__ = [
    "PAD",
    "Decoded",
    "DenoisingConfig",
    "EncoderDecoder",
    "Memory",
    "Pair",
    "SampledConfig",
    "SampledCriterion",
    "StyleDenoisingTask",
    "TrainingConfig",
    "TrainingTask",
    "dot_attention",
    "likelihood_loss",
    "masked_mean",
    "option",
    "token_embedding",
]
