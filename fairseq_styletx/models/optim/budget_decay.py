"""A learning rate that reaches zero just as a stage runs out of updates or of time."""

import time
from dataclasses import dataclass
from typing import Any

from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II
from torch import distributed

from fairseq_styletx.compat import option

WARMUP_SHARE = 0.02
DECAY_SHARE = 0.5
FINAL_FACTOR = 0.02


@dataclass
class BudgetDecayConfig(FairseqDataclass):
    decay_seconds: float = option(
        0.0, "finish the decay within this time, if --max-update has not come first (0: no limit)"
    )
    max_update: int = II("optimization.max_update")


def rate_factor(progress: float) -> float:
    """The share of the peak rate once `progress` of the budget is spent: warm up, hold, decay."""
    return max(FINAL_FACTOR, min(progress / WARMUP_SHARE, 1.0, (1 - progress) / DECAY_SHARE))


@register_lr_scheduler("budget_decay", dataclass=BudgetDecayConfig)
class BudgetDecay(FairseqLRScheduler):
    def __init__(self, cfg: BudgetDecayConfig, optimizer: FairseqOptimizer) -> None:
        super().__init__(cfg, optimizer)
        self.peak = optimizer.get_lr()
        self.started = time.monotonic()

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "seconds": time.monotonic() - self.started}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self.started = time.monotonic() - state_dict["seconds"]

    def _seconds(self) -> float:
        """The first process's clock: with rates of their own, the others' weights would drift."""
        seconds = [time.monotonic() - self.started]
        if self.cfg.decay_seconds > 0 and distributed.is_initialized():
            distributed.broadcast_object_list(seconds, src=0)
        return seconds[0]

    def step_update(self, num_updates: int) -> float:
        progress = [
            spent / budget
            for spent, budget in [
                (num_updates, self.cfg.max_update),
                (self._seconds(), self.cfg.decay_seconds),
            ]
            if budget > 0
        ]
        rate = self.peak * (rate_factor(max(progress)) if progress else 1.0)
        self.optimizer.set_lr(rate)
        return rate
