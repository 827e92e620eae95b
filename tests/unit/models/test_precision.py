"""When a backbone is held in bfloat16, and that it then learns the same."""

import shutil

import pytest
import torch
from omegaconf import OmegaConf

from fairseq_styletx.models.pretrained import AdaptedModel, PretrainedConfig
from fairseq_styletx.rewriters.chat.local import LocalModel
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.tasks.pairs import StylePairsConfig, StylePairsTask

HALF, FULL = torch.bfloat16, torch.float32


def pretend_cpu(monkeypatch, has_bfloat16):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: has_bfloat16)


def rewriter(backbone, half):
    torch.manual_seed(0)
    return AdaptedModel(AdapterSettings(str(backbone), "", 4, ["a"], [], {}, ""), half)


def read(model):
    tokens, is_target = torch.arange(10, 46).view(3, 12), torch.arange(12).expand(3, 12) >= 8
    return model(tokens, torch.tensor([12] * 3), is_target)


@pytest.mark.parametrize(
    ("precision", "has_bfloat16", "from_checkpoint", "expected"),
    [
        ("auto", True, False, HALF),
        ("auto", True, True, FULL),
        ("auto", False, False, FULL),
        ("full", True, False, FULL),
        ("mixed", False, True, HALF),
    ],
)
def test_a_cpu_that_has_bfloat16_trains_in_it(
    backbone, monkeypatch, precision, has_bfloat16, from_checkpoint, expected
):
    pretend_cpu(monkeypatch, has_bfloat16)
    task = StylePairsTask(StylePairsConfig(data="", precision=precision, cpu=True, amp=False))
    cfg = OmegaConf.structured(PretrainedConfig("pretrained", backbone=str(backbone), styles="a"))
    model = task.build_model(cfg, from_checkpoint)
    assert model.network.dtype == expected
    assert {p.dtype for p in model.parameters() if p.requires_grad} == {FULL}


@pytest.mark.parametrize(("has_bfloat16", "expected"), [(True, HALF), (False, FULL)])
def test_it_runs_a_chat_model_so_too(backbone, tmp_path, monkeypatch, has_bfloat16, expected):
    pretend_cpu(monkeypatch, has_bfloat16)
    folder = shutil.copytree(backbone, tmp_path / "chat")
    (folder / "chat_template.jinja").write_text("{{ messages[-1].content }}")
    assert LocalModel(str(folder))._network.dtype == expected


def test_half_precision_gives_nearly_the_same_gradient(backbone):
    def gradient(half):
        model = rewriter(backbone, half)
        log_probs, verdicts = read(model)
        (log_probs.sum() + verdicts.sum()).backward()
        return torch.cat([p.grad.flatten() for p in model.parameters() if p.requires_grad])

    full, half = gradient(False), gradient(True)
    assert 0 < (half - full).norm() < 0.1 * full.norm()


@pytest.mark.parametrize("half", [False, True])
def test_the_output_layer_is_one_product_for_the_whole_batch(backbone, half):
    model = rewriter(backbone, half)
    with torch.profiler.profile(record_shapes=True) as profile:
        read(model)
    vocabulary = model.network.config.vocab_size
    products = [
        event.input_shapes[:2]
        for event in profile.events()
        if event.name in ("aten::mm", "aten::bmm") and event.input_shapes[1][-1] == vocabulary
    ]
    # Three texts, of which the last five tokens predict a target or the verdict.
    assert products == [[[3 * 5, 48], [48, vocabulary]]]
