"""torch's fused Adam, with a higher rate for parameters added to a trained model."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import nn

from fairseq_styletx.compat import option
from fairseq_styletx.errors import InputError

# The one attribute that `--fp16` passes on to its full-precision copies of the parameters.
_GROUP, _NEW = "param_group", "new"


def mark_as_new(module: nn.Module) -> None:
    for parameter in module.parameters():
        setattr(parameter, _GROUP, _NEW)


def _is_new(parameter: nn.Parameter) -> bool:
    return getattr(parameter, _GROUP, None) == _NEW


@dataclass
class TwoRateAdamConfig(FairseqDataclass):
    new_lr_factor: float = option(1.0, "ours: the style component learns at --lr times this")
    lr: list[float] = field(default=II("optimization.lr"))


@register_optimizer("two_rate_adam", dataclass=TwoRateAdamConfig)
class TwoRateAdam(FairseqOptimizer):
    def __init__(self, cfg: TwoRateAdamConfig, params: Iterable[nn.Parameter]) -> None:
        super().__init__(cfg)
        params = list(params)
        groups = [
            {"params": [p for p in params if _is_new(p) == is_new], "factor": factor}
            for is_new, factor in [(False, 1.0), (True, cfg.new_lr_factor)]
        ]
        self._optimizer = torch.optim.Adam(groups, fused=True)
        self.set_lr(cfg.lr[0])

    @property
    def optimizer_config(self) -> dict[str, float]:
        return {}

    @property
    def supports_flat_params(self) -> bool:
        """Asked by `--fp16`, which by default joins all parameters into one."""
        if self.cfg.new_lr_factor != 1:
            raise InputError("with --new-lr-factor, --fp16 needs --fp16-no-flatten-grads; add it")
        return True

    @property
    def supports_memory_efficient_fp16(self) -> bool:
        raise InputError("--memory-efficient-fp16 needs --optimizer adam; use that, or --fp16")

    def set_lr(self, lr: float) -> None:
        for group in self.param_groups:
            group["lr"] = lr * group["factor"]
