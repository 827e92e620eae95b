import pytest
import torch
from torch import nn

from fairseq_styletx.models.packed_linear import pack_linear_layers


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="no oneDNN")
@pytest.mark.parametrize("shape", [(1, 2, 5), (3, 40, 5)])
@torch.no_grad()
def test_packed_layers_compute_the_same(shape):
    network = nn.Sequential(nn.Linear(5, 70), nn.Sequential(nn.Tanh(), nn.Linear(70, 3, False)))
    # A slice, as the output layer gets.
    inputs = torch.randn(shape)[:, 1:]
    expected = network(inputs)
    pack_linear_layers(network)
    assert not any(isinstance(layer, nn.Linear) for layer in network.modules())
    torch.testing.assert_close(network(inputs), expected)
