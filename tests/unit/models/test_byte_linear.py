"""Frozen layers that multiply in 8 bits."""

import copy

import pytest
import torch
from torch import nn

from fairseq_styletx.models.byte_linear import ByteLinear, round_frozen_layers
from fairseq_styletx.models.devices import has_bfloat16


def error(found, exact):
    return float((found.float() - exact.float()).norm() / exact.float().norm())


@pytest.mark.parametrize("kind", [torch.float32, torch.bfloat16])
def test_outputs_and_gradients_are_close_for_tokens_of_any_size(kind):
    if kind == torch.bfloat16 and not has_bfloat16(torch.device("cpu")):
        pytest.skip("needs a CPU with bfloat16")
    torch.manual_seed(0)
    layer = nn.Linear(96, 40, dtype=kind).requires_grad_(False)
    sizes = torch.tensor([1e-4, 1, 1e3]).view(1, 3, 1)
    inputs = (torch.randn(2, 3, 96) * sizes).to(kind).requires_grad_()
    above = (torch.randn(2, 3, 40) * sizes).to(kind)
    exact, found = layer(inputs), ByteLinear(layer)(inputs)
    [exact_slope], [slope] = (torch.autograd.grad(own, inputs, above) for own in (exact, found))
    for token in range(3):
        assert error(found.detach()[:, token], exact.detach()[:, token]) < 0.03
        assert error(slope[:, token], exact_slope[:, token]) < 0.03


def test_padding_has_no_gradient():
    inputs = torch.ones(1, 32, requires_grad=True)
    ByteLinear(nn.Linear(32, 32).requires_grad_(False))(inputs).backward(torch.zeros(1, 32))
    assert inputs.grad.tolist() == [[0] * 32]


def test_what_trains_and_the_output_layer_stay_as_they_are():
    frozen = nn.Linear(4, 4).requires_grad_(False)
    inner = nn.Sequential(copy.deepcopy(frozen), nn.Linear(4, 4))
    network = nn.ModuleDict({"inner": inner, "lm_head": frozen})
    round_frozen_layers(network)
    assert list(map(type, [*inner, network["lm_head"]])) == [ByteLinear, nn.Linear, nn.Linear]
