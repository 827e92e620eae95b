"""The LSTM that mixed precision uses on a CPU, against torch's own."""

import pytest
import torch
from torch import nn

from fairseq_styletx.data.vocabulary import PAD
from fairseq_styletx.models import layers, stepwise_lstm

LENGTHS = torch.tensor([3, 5, 1])
TOKENS = torch.where(torch.arange(5) < LENGTHS.unsqueeze(1), PAD + 1, PAD)


def with_gradients(lstm, outputs):
    loss = sum(output.sin().sum() for output in outputs)
    return [*outputs, *torch.autograd.grad(loss, list(lstm.parameters()))]


@pytest.mark.parametrize("bidirectional", [False, True])
def test_padded_sentences_have_torchs_states_and_gradients(bidirectional):
    torch.manual_seed(0)
    lstm = nn.LSTM(4, 6, 2, batch_first=True, bidirectional=bidirectional)
    inputs = torch.randn(3, 5, 4)
    torch.testing.assert_close(
        with_gradients(lstm, [stepwise_lstm.run_unpadded(lstm, inputs, LENGTHS)]),
        with_gradients(lstm, [layers.run_unpadded(lstm, inputs, TOKENS)]),
    )


def test_a_layer_goes_on_from_a_state_as_torchs_does():
    torch.manual_seed(0)
    lstm = nn.LSTM(4, 6, batch_first=True)
    given = torch.randn(3, 5, 4), torch.randn(3, 6), torch.randn(3, 6)
    torch.testing.assert_close(
        with_gradients(lstm, stepwise_lstm.run_layer(lstm.all_weights[0], *given)),
        with_gradients(lstm, layers.run_lstm(lstm, *given)),
    )


def test_mixed_precision_keeps_the_states_in_single_precision():
    torch.manual_seed(0)
    lstm, inputs = nn.LSTM(4, 6, batch_first=True), torch.randn(3, 5, 4)

    def run():
        state = torch.zeros(2, 3, 6)
        return [layers.run_unpadded(lstm, inputs, TOKENS), *layers.run_lstm(lstm, inputs, *state)]

    with torch.autocast("cpu", torch.bfloat16):
        mixed = run()
    torch.testing.assert_close(mixed, run(), atol=0.01, rtol=0)
