"""An LSTM as plain products, for mixed precision on a CPU.

torch's own takes its gradients in single precision there, which is most of a training's time, and
fails on a CPU without bfloat16.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from fairseq_styletx.data.datasets import mirrored_places


def is_needed(rnn: nn.Module, inputs: Tensor) -> bool:
    return isinstance(rnn, nn.LSTM) and inputs.is_cpu and torch.is_autocast_enabled("cpu")


def run_layer(
    weights: list[nn.Parameter], inputs: Tensor, hidden: Tensor, cell: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """One direction of a layer, from a (batch, dim) state. Returns outputs, hidden and cell."""
    input_weight, hidden_weight, input_bias, hidden_bias = weights
    outputs = []
    for from_input in functional.linear(inputs, input_weight, input_bias).unbind(1):
        gates = from_input.float() + functional.linear(hidden, hidden_weight, hidden_bias)
        admit, keep, candidate, show = gates.chunk(4, 1)
        cell = keep.sigmoid() * cell + admit.sigmoid() * candidate.tanh()
        hidden = show.sigmoid() * cell.tanh()
        outputs.append(hidden)
    return torch.stack(outputs, 1), hidden, cell


def run_unpadded(lstm: nn.RNNBase, inputs: Tensor, lengths: Tensor) -> Tensor:
    """All layers and directions over (batch, length, dim). The outputs are zero at padding."""
    places, lengths = torch.arange(inputs.size(1)), lengths.unsqueeze(1)
    mirrored = mirrored_places(places, lengths)
    rows, start = torch.arange(len(inputs)).unsqueeze(1), torch.zeros(len(inputs), lstm.hidden_size)
    weights = iter(lstm.all_weights)
    for _ in range(lstm.num_layers):
        states = [run_layer(next(weights), inputs, start, start)[0]]
        if lstm.bidirectional:
            backward = run_layer(next(weights), inputs[rows, mirrored], start, start)[0]
            states.append(backward[rows, mirrored])
        inputs = torch.cat(states, -1)
    return inputs * (places < lengths).unsqueeze(2)
