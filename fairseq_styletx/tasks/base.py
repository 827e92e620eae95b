"""What every task of this package shares: a binarized corpus of named styles."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.tasks import FairseqTask
from omegaconf import II, MISSING

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus, Split
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.data.vocabulary import Vocabulary


@dataclass
class StyleTaskConfig(FairseqDataclass):
    data: str = option(MISSING, "folder that fairseq-preprocess wrote each style into")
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

    def real_pairs(self, split: Split, indices: list[int]) -> list[Pair]:
        """Each sentence as its own rewrite into its own style."""
        return [Pair(words := split[index], words, split.style(index)) for index in indices]

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        sentences = self.corpus.split(split)
        self.datasets[split] = PairDataset(self.real_pairs(sentences, sentences.trainable.tolist()))
