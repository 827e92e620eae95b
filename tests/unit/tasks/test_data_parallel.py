"""What the processes of a training send each other."""

from types import SimpleNamespace

import pytest
import torch
from fairseq.distributed import utils
from fairseq.models import DistributedFairseqModel

import fairseq_styletx.tasks  # noqa: F401  (mends fairseq)
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.storage.adapter import AdapterSettings


def test_only_the_adapters_gradients_are_reduced_and_in_single_precision(backbone, monkeypatch):
    sent = []

    def all_reduce(buffer, group):
        """The other process's gradients are all 3, of which it sends its half."""
        sent.append((buffer.numel(), buffer.dtype))
        buffer += 1.5

    monkeypatch.setattr(utils, "get_world_size", lambda group: 2)
    monkeypatch.setattr(utils, "all_reduce", all_reduce)
    model = AdaptedModel(AdapterSettings(str(backbone), "", 4, ["a"], [], {}, ""), half=True)
    cfg = SimpleNamespace(tpu=False, ddp_backend="legacy_ddp")
    wrapped = DistributedFairseqModel(cfg, model, None, torch.device("cpu"))
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    for parameter in trained:
        # bfloat16 would round this to 1.
        parameter.grad = torch.full_like(parameter, 1.001)
    wrapped.all_reduce_grads()
    # Two layers at rank 4: query and output, key and value, and three of the feed-forward block.
    assert sent == [(2 * 4 * (2 * (48 + 48) + 2 * (48 + 24) + 3 * (48 + 64)), torch.float32)]
    [mean] = torch.cat([parameter.grad.flatten() for parameter in trained]).unique().tolist()
    assert mean == pytest.approx(2.0005, abs=1e-6)
