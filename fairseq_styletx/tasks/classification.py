"""Telling a sentence's style."""

from functools import cached_property

import numpy as np
import torch
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig


@register_task("style_classification", dataclass=StyleTaskConfig)
class StyleClassificationTask(StyleTask):
    @cached_property
    def style_weights(self) -> Tensor:
        """The weight of a sentence of each style that gives all styles the same total."""
        counts = np.bincount(self.train_split.styles)
        return torch.tensor(counts.mean() / counts)
