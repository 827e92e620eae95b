"""Which device a network runs on, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def gpu_count() -> int:
    """torch's own count includes a GPU whose driver is too old to use."""
    return torch.cuda.device_count() if torch.cuda.is_available() else 0


def best_device() -> torch.device:
    return torch.device("cuda" if gpu_count() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """In its hardware. Emulated, it is many times slower than single precision."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def suits_half_precision(precision: object, device: torch.device, on_cpu: bool = False) -> bool:
    """If it is asked for, or if it is `auto` on a device that is built for it.

    `on_cpu` is for work so heavy in large products that a CPU gains too.
    """
    suits = (on_cpu or device.type == "cuda") and has_bfloat16(device)
    return str(precision) == "mixed" or (str(precision) == "auto" and suits)


def autocast(precision: object, device: torch.device) -> torch.autocast:
    return torch.autocast(device.type, torch.bfloat16, suits_half_precision(precision, device))


@contextmanager
def without_cudnn_attention() -> Iterator[None]:
    """torch prefers it on Hopper, but it plans anew for every shape, and each step has another."""
    was_enabled = torch.backends.cuda.cudnn_sdp_enabled()
    torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        # The switch is the process's, and another thread may have put it back meanwhile.
        if was_enabled:
            torch.backends.cuda.enable_cudnn_sdp(True)
