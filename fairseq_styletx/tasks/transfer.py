"""Rewriting with a trained model, through `fairseq-generate` and `fairseq-interactive`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.data.styles import style_index
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.generation.stock import StockGenerator
from fairseq_styletx.models.base import Model, StyleModel, load_frozen
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.tasks.base import StyleTask, StyleTaskConfig

# fairseq's search options that would be silently ignored. Each is off when false, 0 or less.
UNSUPPORTED_SEARCH = [
    "sampling",
    "constraints",
    "prefix_size",
    "score_reference",
    "print_alignment",
    "match_source_len",
    "no_repeat_ngram_size",
    "diverse_beam_groups",
    "lm_path",
]


@dataclass
class StyleTransferConfig(StyleTaskConfig):
    target_style: str = option("", "the style to rewrite into")
    source_style: str = option("", "for fairseq-generate: the style to read (default: all others)")
    classifier: str = option("", "checkpoint of the style classifier")
    language_model: str = option("", "checkpoint of the styles' language model")
    shortlist_size: int = option(
        0, "search only the source's words and this many of the commonest (0: all words)"
    )


@register_task("style_transfer", dataclass=StyleTransferConfig)
class StyleTransferTask(StyleTask):
    model: StyleModel

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> StyleModel:
        self.model = super().build_model(cfg, from_checkpoint)
        if not isinstance(self.model, Rewriter):
            raise InputError(
                f"a {type(self.model).__name__} cannot rewrite sentences; check --arch or --path"
            )
        return self.model

    def load_helper(self, flag: str, kind: type[Model]) -> Model:
        """Load the frozen model that a flag names, onto the main model's device."""
        path = self.cfg[flag]
        if not path:
            raise InputError(
                f"--{flag.replace('_', '-')} is missing; train that model and give its checkpoint"
            )
        return load_frozen(Path(path), kind, self).to(self.model.device)

    @cached_property
    def classifier(self) -> TextCnn:
        return self.load_helper("classifier", TextCnn)

    @cached_property
    def language_model(self) -> LanguageModel:
        return self.load_helper("language_model", LanguageModel)

    @cached_property
    def target_style(self) -> int:
        if not self.cfg.target_style:
            names = ", ".join(self.corpus.styles)
            raise InputError(f"--target-style is missing; choose one of: {names}")
        return style_index(self.corpus.styles, self.cfg.target_style)

    def load_dataset(self, split: str, combine: bool = False, **unused: object) -> None:
        styles = [s for number, s in enumerate(self.corpus.styles) if number != self.target_style]
        if self.cfg.source_style:
            styles = [self.corpus.styles[style_index(self.corpus.styles, self.cfg.source_style)]]
        pairs = [
            Pair(words, words, self.target_style) for words in self.corpus.split(split, styles)
        ]
        self.datasets[split] = PairDataset(pairs, with_targets=False)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        # fairseq reads its input as plain UTF-8, which keeps a byte order mark.
        texts = (encode_fn(line.removeprefix("\ufeff")) for line in lines)
        tokens = [torch.tensor([*s.ids, EOS]) for s in self.corpus.vocabulary.parse(texts)]
        return tokens, [len(sentence) for sentence in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **unused: object
    ) -> PairDataset:
        sentences = (self.corpus.vocabulary.group(tokens[:-1].tolist()) for tokens in src_tokens)
        pairs = [Pair(words, words, self.target_style) for words in sentences]
        return PairDataset(pairs, with_targets=False)

    def build_generator(
        self, models: list[Rewriter], args: GenerationConfig, **unused: object
    ) -> StockGenerator:
        if len(models) > 1:
            raise InputError("ensembles are not supported; give --path one checkpoint")
        for name in UNSUPPORTED_SEARCH:
            if args[name] and args[name] != -1:
                raise InputError(f"--{name.replace('_', '-')} is not supported; leave it out")
        generator = Generator(models[0], args.beam, self.cfg.shortlist_size)
        return StockGenerator(generator, self.target_style)
