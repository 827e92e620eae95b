"""The interface between a model that rewrites sentences and its criterions and search."""

from typing import NamedTuple

from torch import Tensor

from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist

# Batch-first tensors, so that search can reorder them without knowing what they are.
State = tuple[Tensor, ...]


class Memory(NamedTuple):
    """An encoded source. Every field is (batch, source length, ...)."""

    tokens: Tensor
    keys: Tensor
    values: Tensor


class Decoded(NamedTuple):
    """log_probs is (batch, length, shortlist columns); state is that after the last step.

    A model that predicts each word's style relevance gives it as (batch, length).
    """

    log_probs: Tensor
    state: State
    relevance: Tensor | None = None


class EncoderDecoder(StyleModel):
    predicts_relevance = False

    def encode(self, source: Tensor, styles: Tensor) -> tuple[Memory, State]:
        """Encode (batch, length) tokens, and give the decoder's first state."""
        raise NotImplementedError

    def decode(
        self, previous: Tensor, styles: Tensor, memory: Memory, state: State, shortlist: Shortlist
    ) -> Decoded:
        """Predict the token after each of the (batch, length) `previous`, in the given styles.

        Search calls this with one token at a time, training with whole sentences.
        """
        raise NotImplementedError

    def forward(
        self,
        src_tokens: Tensor,
        prev_output_tokens: Tensor,
        styles: Tensor,
        src_lengths: Tensor | None = None,
        shortlist: Shortlist | None = None,
    ) -> Decoded:
        shortlist = shortlist or Shortlist.whole(self.vocabulary_size, self.device)
        memory, state = self.encode(src_tokens, styles)
        return self.decode(prev_output_tokens, styles, memory, state, shortlist)

    def get_normalized_probs(
        self, net_output: Decoded, log_probs: bool, sample: object = None
    ) -> Tensor:
        return net_output.log_probs if log_probs else net_output.log_probs.exp()
