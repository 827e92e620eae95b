"""Opening an adapter's folder, and writing one from a fairseq checkpoint."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from fairseq_styletx.models.devices import best_device, suits_half_precision
from fairseq_styletx.models.packed_linear import pack_linear_layers
from fairseq_styletx.models.pretrained import (
    VERSION_KEY,
    AdaptedModel,
    lora_config,
)
from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork
from fairseq_styletx.storage.adapter import WEIGHTS, AdapterSettings, damaged_weights
from fairseq_styletx.storage.files import replacing


def read_adapter(folder: Path) -> dict[str, torch.Tensor]:
    try:
        return load_file(folder / WEIGHTS)
    except (SafetensorError, OSError):
        raise damaged_weights(folder / WEIGHTS) from None


def load_on_torch(folder: Path) -> TorchNetwork:
    settings = AdapterSettings.load(folder)
    adapter = read_adapter(folder) if settings.rank else None
    device = best_device()
    # The adapter's initial weights are thrown away, and must not shift the caller's random numbers.
    with torch.random.fork_rng(devices=[]):
        model = AdaptedModel(settings, suits_half_precision("auto", device))
    if adapter is not None:
        model.load_state_dict(adapter)
    if not settings.is_prompted:
        model.merge()
    model.requires_grad_(False).eval().to(device)
    # Some other architectures read a layer's weight themselves.
    is_plain = model.network.config.model_type in ("llama", "granite")
    if is_plain and device.type == "cpu" and torch.backends.mkldnn.is_available():
        pack_linear_layers(model.network)
    return TorchNetwork(model)


def write_adapter(settings: AdapterSettings, state: dict[str, torch.Tensor], folder: Path) -> None:
    """peft's own format, in half precision."""
    adapter = {key: value.half() for key, value in state.items() if key != VERSION_KEY}
    with replacing(folder / WEIGHTS) as stream:
        stream.write(save(adapter, {"format": "pt"}))
    lora_config(settings).save_pretrained(str(folder))
    settings.save(folder)
