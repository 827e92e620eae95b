"""Which kernels a backbone may run on torch."""

import torch

from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.storage.adapter import AdapterSettings


def test_cudnns_attention_is_off_while_a_backbone_runs_and_only_then(backbone):
    model, seen = AdaptedModel(AdapterSettings(str(backbone), "", 0, ["a"], [], {}, ""), False), []
    model.network.register_forward_pre_hook(
        lambda *unused: seen.append(torch.backends.cuda.cudnn_sdp_enabled())
    )
    tokens = torch.arange(10, 16).view(2, 3)
    model.step(tokens, torch.ones_like(tokens), None)
    assert seen == [False]
    assert torch.backends.cuda.cudnn_sdp_enabled()


def test_no_kernels_come_from_the_hub(backbone):
    network, _ = hugging_face.load_backbone(str(backbone), "", half=False)
    assert not network.use_kernels
