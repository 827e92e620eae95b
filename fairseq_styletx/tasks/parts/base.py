"""What every task of this package shares: a binarized corpus of named styles."""

import hashlib
import logging
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.optim import AMPOptimizer
from fairseq.tasks import FairseqTask
from numpy.typing import ArrayLike
from omegaconf import II, MISSING
from torch import nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus, Split
from fairseq_styletx.data.datasets import Batch, PairDataset, RealPairs
from fairseq_styletx.data.vocabulary import Vocabulary
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import StyleModel, is_half
from fairseq_styletx.models.devices import autocast
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.tasks.parts.data_parallel import merged

logger = logging.getLogger(__name__)

Precision = ChoiceEnum(["auto", "mixed", "full"])


@dataclass
class StyleTaskConfig(FairseqDataclass):
    data: str = option(MISSING, "folder that fairseq-preprocess wrote each style into")
    precision: Precision = option(  # type: ignore[valid-type]
        "auto", "mixed multiplies in bfloat16; auto does so on a GPU that has it"
    )
    seed: int = II("common.seed")
    train_subset: str = II("dataset.train_subset")


class StyleTask(FairseqTask):
    def __init__(self, cfg: StyleTaskConfig) -> None:
        super().__init__(cfg)
        self.corpus = Corpus(Path(cfg.data))

    @property
    def source_dictionary(self) -> Vocabulary:
        return self.corpus.vocabulary

    target_dictionary = source_dictionary

    @cached_property
    def train_split(self) -> Split:
        return self.corpus.split(self.cfg.train_subset)

    def begin_epoch(self, epoch: int, model: object) -> None:
        # Confident softmaxes are full of denormal numbers, on which CPUs are many times slower.
        torch.set_flush_denormal(True)

    def begin_valid_epoch(self, epoch: int, model: nn.Module) -> None:
        """Processes that have drifted apart would train on, and save only the first's weights."""
        if torch.distributed.is_initialized():
            weights = nn.utils.parameters_to_vector(
                p for p in model.parameters() if p.requires_grad
            )
            digests = merged(
                [hashlib.sha256(weights.detach().float().cpu().numpy().data).hexdigest()[:8]]
            )
            logger.info(f"each rank's weights: {' '.join(digests)}")
            if len(set(digests)) > 1:
                logger.warning("the ranks' weights differ; check that their machines are alike")

    def real_pairs(self, split: Split, indices: ArrayLike) -> RealPairs:
        return RealPairs(split, np.asarray(indices))

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        sentences = self.corpus.split(split)
        self.datasets[split] = PairDataset(self.real_pairs(sentences, sentences.trainable))

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        model = super().build_model(cfg, from_checkpoint)
        if isinstance(model, StyleModel):
            model.precision = self.cfg.precision
        return model

    def train_step(
        self, sample: Batch, model: Any, criterion: Any, optimizer: Any, *others: Any, **named: Any
    ) -> Any:
        """`--amp` and `--fp16` take the place of our own mixed precision."""
        if isinstance(optimizer, AMPOptimizer) or is_half(model):
            if str(self.cfg.precision) == "mixed":
                raise InputError("--precision mixed contradicts --amp and --fp16; leave one out")
            return super().train_step(sample, model, criterion, optimizer, *others, **named)

        def compute_loss(*arguments: Any) -> Any:
            with autocast(self.cfg.precision, sample["target"].device):
                return criterion(*arguments)

        return super().train_step(sample, model, compute_loss, optimizer, *others, **named)


def networks_of(model: object, task: StyleTask) -> Networks:
    """A task's rewriter, with the helpers and the options that its flags name."""
    if not isinstance(model, EncoderDecoder):
        raise InputError(f"a {type(model).__name__} cannot rewrite; check --arch or --path")
    options = {option.name: task.cfg[option.name] for option in fields(SmallOptions)}
    return Networks(task.corpus, model, SmallOptions(**options))
