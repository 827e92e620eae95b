"""Linear layers for inference on a CPU, with their weights laid out once for oneDNN.

torch's own product lays a weight out again at every call, which is a good part of the time when
search gives it only a few rows. The two operators are those that `torch.compile` uses for this.
"""

import torch
from torch import Tensor, nn

# The layout is chosen for about this many rows, and serves any number.
TYPICAL_ROWS = 16


class PackedLinear(nn.Module):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self._weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach(), TYPICAL_ROWS)
        self.bias = layer.bias

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(inputs, self._weight, self.bias, "none", [], "")


def pack_linear_layers(network: nn.Module) -> None:
    """In place. The network can then neither be trained nor moved."""
    for name, child in network.named_children():
        if name.startswith("lora_"):  # peft reads these layers' weights.
            continue
        if type(child) is nn.Linear:
            setattr(network, name, PackedLinear(child))
        else:
            pack_linear_layers(child)
