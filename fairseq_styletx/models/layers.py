"""Layers that several models use."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from fairseq_styletx.data.vocabulary import PAD
from fairseq_styletx.models import stepwise_lstm
from fairseq_styletx.models.encoder_decoder import Memory

LEXICAL_SHORTCUT_HELP = "ours: show the output layer the attended embeddings, to learn copying fast"


def token_embedding(vocabulary_size: int, dim: int) -> nn.Embedding:
    """Rows of about unit length, which suits an output layer that shares them."""
    embedding = nn.Embedding(vocabulary_size, dim, padding_idx=PAD)
    nn.init.normal_(embedding.weight, std=dim**-0.5)
    nn.init.zeros_(embedding.weight[PAD])
    return embedding


def run_rnn(rnn: nn.Module, inputs: Any, *state: Tensor) -> Any:
    """Run it in its weights' precision, from a (batch, dim) state if one is given.

    Whatever autocast is asked for, it would give cuDNN float16, whose gradients underflow unscaled.
    """
    dtype = next(rnn.parameters()).dtype
    first = tuple(part[None].to(dtype).contiguous() for part in state)
    with torch.autocast("cuda", enabled=False):
        return rnn(inputs.to(dtype), first[0] if len(first) == 1 else first or None)


def run_unpadded(rnn: nn.RNNBase, inputs: Tensor, tokens: Tensor) -> Tensor:
    """Run a recurrent layer over (batch, length, dim) so that neither direction reads padding."""
    lengths = (tokens != PAD).sum(1).cpu()
    if stepwise_lstm.is_needed(rnn, inputs):
        return stepwise_lstm.run_unpadded(rnn, inputs, lengths)
    packed = pack_padded_sequence(inputs, lengths, batch_first=True, enforce_sorted=False)
    states = run_rnn(rnn, packed)[0]
    return pad_packed_sequence(states, batch_first=True, total_length=tokens.size(1))[0]


def masked_mean(states: Tensor, tokens: Tensor) -> Tensor:
    """Average (batch, length, dim) states over each sentence's own tokens."""
    mask = (tokens != PAD).unsqueeze(2)
    return (states * mask).sum(1) / mask.sum(1)


def attention_weights(scores: Tensor, memory: Memory) -> Tensor:
    """Normalise (batch, length, source length) scores over the source's own tokens."""
    return scores.masked_fill((memory.tokens == PAD).unsqueeze(1), -math.inf).softmax(-1)


def dot_attention(queries: Tensor, memory: Memory) -> Tensor:
    return attention_weights(torch.bmm(queries, memory.keys.transpose(1, 2)), memory)


def run_lstm(lstm: nn.LSTM, inputs: Tensor, hidden: Tensor, cell: Tensor) -> tuple[Tensor, ...]:
    """Run a one-layer LSTM from a (batch, dim) state. Returns outputs, hidden and cell."""
    if stepwise_lstm.is_needed(lstm, inputs):
        return stepwise_lstm.run_layer(lstm.all_weights[0], inputs, hidden, cell)
    outputs, (hidden, cell) = run_rnn(lstm, inputs, hidden, cell)
    return outputs, hidden[0], cell[0]
