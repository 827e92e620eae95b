"""Frozen linear layers that multiply in 8 bits, forwards and backwards, for training on a CPU.

That is twice as fast as bfloat16, and the adapter learns on the very weights that the engine runs.
"""

from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from fairseq_styletx.data.rounding import INPUT_ZERO, LARGEST, Rounded

# The layout is chosen for about this many tokens, and serves any number.
TYPICAL_TOKENS = 384


class _Product:
    def __init__(self, weight: Tensor) -> None:
        rounded = Rounded.of(weight.float().contiguous().numpy())
        mixing, whole, self._scales = map(torch.from_numpy, rounded)
        self._mixing, self._zeros = (
            mixing.to(weight.dtype),
            torch.zeros(len(whole), dtype=torch.long),
        )
        self._packed = torch.ops.onednn.qlinear_prepack(whole, [TYPICAL_TOKENS, whole.size(1)])

    def __call__(self, inputs: Tensor) -> Tensor:
        kind, width = self._mixing.dtype, inputs.size(-1)
        mixed = (inputs.to(kind).reshape(-1, len(self._mixing)) @ self._mixing).view(-1, width)
        steps = mixed.abs().amax(1, keepdim=True).clamp_(min=1e-30) / LARGEST
        # oneDNN is fast only with unsigned inputs, and torch makes those fastest from short ones.
        whole = mixed.div_(steps).round_().short().add_(INPUT_ZERO).clamp_(max=255).to(torch.uint8)
        operands = whole, 1.0, INPUT_ZERO, self._packed, self._scales, self._zeros
        product = torch.ops.onednn.qlinear_pointwise(*operands, None, 1.0, 0, kind, "none", [], "")
        return product.mul_(steps).view(*inputs.shape[:-1], -1)


class _Multiply(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: "ByteLinear") -> Tensor:
        context.layer = layer
        return layer.forwards(inputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.layer.backwards(gradients[0]), None


class ByteLinear(nn.Module):
    """Each direction has its own rounding of the weights, made when it is first needed."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        self.weight, self.bias = layer.weight, layer.bias

    @cached_property
    def forwards(self) -> _Product:
        return _Product(self.weight.detach())

    @cached_property
    def backwards(self) -> _Product:
        return _Product(self.weight.detach().T)

    def forward(self, inputs: Tensor) -> Tensor:
        product = _Multiply.apply(inputs, self)
        return product if self.bias is None else product + self.bias


def round_frozen_layers(network: nn.Module) -> None:
    """In place. The output layer stays as it is, since rounding would blur the probabilities."""
    for name, child in network.named_children():
        if type(child) is not nn.Linear:
            round_frozen_layers(child)
        elif not child.weight.requires_grad and name != "lm_head":
            setattr(network, name, ByteLinear(child))
