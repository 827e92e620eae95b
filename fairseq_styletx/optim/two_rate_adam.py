"""torch's fused Adam, with a higher rate for parameters added to a trained model."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import nn

from fairseq_styletx.compat import option

_NEW = "is_new_to_the_model"


def mark_as_new(module: nn.Module) -> None:
    for parameter in module.parameters():
        setattr(parameter, _NEW, True)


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
            {"params": [p for p in params if hasattr(p, _NEW) == is_new], "factor": factor}
            for is_new, factor in [(False, 1.0), (True, cfg.new_lr_factor)]
        ]
        self._optimizer = torch.optim.Adam(groups, fused=True)
        self.set_lr(cfg.lr[0])

    @property
    def optimizer_config(self) -> dict[str, float]:
        return {}

    def set_lr(self, lr: float) -> None:
        for group in self.param_groups:
            group["lr"] = lr * group["factor"]
