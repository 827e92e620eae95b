"""The base of the tasks that train a rewriter: new pairs each epoch, validation by rewriting."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Any, NoReturn

import numpy as np
from fairseq.criterions import FairseqCriterion
from numpy.typing import ArrayLike
from omegaconf import II
from torch import Tensor

from fairseq_styletx.compat import option, spare_the_garbage_collector
from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.datasets import Batch, Pair, PairDataset, RealPairs, unpad_sentences
from fairseq_styletx.data.noise.words import hide_rarest_word
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.scoring.word_vectors import count_word_vectors
from fairseq_styletx.tasks.parts.base import StyleTask, networks_of
from fairseq_styletx.tasks.parts.data_parallel import merged, rank, shard
from fairseq_styletx.tasks.parts.relevance import Relevance
from fairseq_styletx.tasks.parts.validation import count_rewrites, log_rewrites
from fairseq_styletx.tasks.transfer import StyleTransferConfig, StyleTransferTask
from fairseq_styletx.text.styles import other_style


@dataclass
class TrainingConfig(StyleTransferConfig):
    round_size: int = option(0, "sentences in an epoch, the styles in equal shares (0: all)")
    same_sentences: bool = option(False, "every epoch has the first one's sentences")
    unknown_rate: float = option(
        0.1, "ours: share of pairs whose rarest word is hidden, to teach copying unknown words"
    )
    max_epoch: int = II("optimization.max_epoch")


class TrainingTask(StyleTask):
    networks: Networks
    # Whether pairs carry their targets' relevance. The flags then include a `RelevanceConfig`.
    has_relevance = False

    def __init__(self, cfg: TrainingConfig) -> None:
        super().__init__(cfg)
        spare_the_garbage_collector()

    @classmethod
    def setup_task(cls, cfg: TrainingConfig, **unused: object) -> StyleTask:
        """Asked to rewrite, as by `fairseq-generate` under its name, a task hands that on."""
        return StyleTransferTask(cfg) if cfg.target_style else cls(cfg)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> EncoderDecoder:
        model = super().build_model(cfg, from_checkpoint)
        self.networks = networks_of(model, self)
        return model

    def build_generator(self, *arguments: object, **options: object) -> NoReturn:
        raise InputError("--target-style is missing; name the style to rewrite into")

    @property
    def classifier(self) -> TextCnn:
        return self.networks.classifier

    @property
    def language_model(self) -> LanguageModel:
        return self.networks.language_model

    @cached_property
    def relevance(self) -> Relevance:
        return Relevance(self.cfg, self.networks, self.train_split)

    def real_pairs(self, split: Split, indices: ArrayLike) -> RealPairs:
        relevance = self.relevance.of(split).of if self.has_relevance else None
        return RealPairs(split, np.asarray(indices), relevance)

    def make_pairs(self, indices: list[int], epoch: int, rng: Random) -> list[Pair]:
        """This process's share of an epoch's pairs, from the sentences numbered `indices`."""
        raise NotImplementedError

    def has_sharded_data(self, split: str) -> bool:
        """Makes fairseq call `load_dataset` before every epoch."""
        return True

    def load_dataset(
        self, split: str, combine: bool = False, epoch: int = 1, **unused: Any
    ) -> None:
        if split != self.cfg.train_subset:
            super().load_dataset(split)
        elif 0 < self.cfg.max_epoch < epoch:
            # fairseq asks for one more epoch than it trains on, and looks only at its first batch.
            self.datasets[split] = PairDataset(self.real_pairs(self.train_split, [0]))
        else:
            rng = Random(f"{self.cfg.seed} {epoch} {rank()}")
            turn = 0 if self.cfg.same_sentences else epoch - 1
            indices = self.train_split.sample(self.cfg.round_size, turn, self.cfg.seed)
            rate = self.cfg.unknown_rate
            pairs = self.make_pairs(shard(indices), epoch, rng)
            self.datasets[split] = PairDataset(
                merged([hide_rarest_word(pair) if rng.random() < rate else pair for pair in pairs])
            )

    @cached_property
    def word_vectors(self) -> dict[Hashable, np.ndarray]:
        return count_word_vectors(
            self.train_split[index] for index in self.train_split.for_statistics
        )

    def rewrite_greedily(self, sources: list[list[int]], styles: list[int]) -> list[list[int]]:
        beams = Generator(self.networks.rewriter, 1, self.cfg.shortlist_size).rewrite(
            sources, styles
        )
        return [best.tokens for best, *_ in beams]

    def valid_step(
        self, sample: Batch, model: EncoderDecoder, criterion: FairseqCriterion
    ) -> tuple[Tensor, int, dict[str, Any]]:
        """Given a classifier, also rewrite each sentence into another style and judge that."""
        loss, size, log = super().valid_step(sample, model, criterion)
        if self.cfg.classifier:
            sources = unpad_sentences(sample["target"])
            own_styles, numbers = sample["net_input"]["styles"].tolist(), sample["id"].tolist()
            styles = [
                other_style(style, len(self.corpus.styles), number)
                for style, number in zip(own_styles, numbers, strict=True)
            ]
            outputs = self.rewrite_greedily(sources, styles)
            log |= count_rewrites(self.classifier, sources, outputs, styles)
        return loss, size, log

    def reduce_metrics(
        self, logging_outputs: list[dict[str, Any]], criterion: FairseqCriterion
    ) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        log_rewrites(logging_outputs)
