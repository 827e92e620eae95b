"""Rewriting with a trained model, through `fairseq-generate` and `fairseq-interactive`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.compat import option, spare_the_garbage_collector
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.data.styles import style_index
from fairseq_styletx.data.subwords import SPACE
from fairseq_styletx.data.text import write_lines
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.generation.pipeline import NOT_THE_TARGET, Pipeline
from fairseq_styletx.generation.stock import StockGenerator, TypedLines
from fairseq_styletx.generation.teaching import TaughtPipeline, TeacherWeights
from fairseq_styletx.generation.texts import TextRewriter
from fairseq_styletx.models.base import Model, load_frozen
from fairseq_styletx.models.language_model import LanguageModel
from fairseq_styletx.models.rewriter import Rewriter
from fairseq_styletx.models.teacher import Teacher
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.scoring.opposition import Opposition
from fairseq_styletx.scoring.reranking import (
    DEFAULT_STRENGTH,
    Fluency,
    Reranker,
    RerankWeights,
    rerank_scorer,
)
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
class StyleTransferConfig(StyleTaskConfig, RerankWeights, TeacherWeights):
    target_style: str = option("", "the style to rewrite into")
    source_style: str = option("", "the input's style (default: detected; generate: all others)")
    classifier: str = option("", "checkpoint of the style classifier")
    language_model: str = option("", "checkpoint of the styles' language model")
    teacher: str = option("", "checkpoint of a teacher, which then mends and judges the rewrites")
    shortlist_size: int = option(
        0, "search only the source's words and this many likely ones (0: all words)"
    )
    fluency_words: int = option(1500, "in fluency, a word competes with this many others (0: all)")
    merge_after: int = option(
        0, "hypotheses that end in this many same tokens go on alike (0: off)"
    )
    finalists: float = option(0.0, "only this share of the beam gets the costly terms (0: all)")
    least_opposition: float = option(
        0.1, "in a paragraph, leave a sentence with no word this far against the style"
    )
    no_rerank: bool = option(False, "keep the model's own order although --classifier is given")
    strength: float = option(
        DEFAULT_STRENGTH, "0 returns the input; towards 1, style beats content"
    )
    keep: str = option("", "words or phrases that must survive untouched, separated by |")
    print_relevance: bool = option(
        False, "print each output word's predicted relevance, on R- lines"
    )
    details: str = option(
        "", "write each sentence's status, scores and relevance as JSON Lines here"
    )


@register_task("style_transfer", dataclass=StyleTransferConfig)
class StyleTransferTask(StyleTask):
    model: Rewriter
    # Set when reading binarized files, whose styles are known.
    own_style: int | None = None

    def __init__(self, cfg: StyleTransferConfig) -> None:
        super().__init__(cfg)
        self.typed_lines = TypedLines()

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Rewriter:
        model = super().build_model(cfg, from_checkpoint)
        if not isinstance(model, Rewriter):
            raise InputError(f"a {type(model).__name__} cannot rewrite; check --arch or --path")
        self.model = model
        return model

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
    def opposition(self) -> Opposition:
        return Opposition(self.classifier, self.corpus.vocabulary.count)

    @cached_property
    def language_model(self) -> LanguageModel:
        return self.load_helper("language_model", LanguageModel)

    @cached_property
    def teacher(self) -> Teacher:
        return self.load_helper("teacher", Teacher)

    def scorer_at(self, strength: float) -> Reranker:
        fluency = None
        if self.cfg.language_model:
            fluency = Fluency(
                self.language_model, self.cfg.fluency_words, self.cfg.rerank_allowance
            )
        return rerank_scorer(self.cfg, strength, self.opposition, fluency, self.corpus.vocabulary)

    def pipeline(
        self,
        beam: int,
        strength: float,
        rerank: bool = True,
        keep: Sequence[str] = (),
        nbest: int = 1,
    ) -> Pipeline:
        if not 0 <= strength <= 1:
            raise InputError(f"the strength is {strength}; give a number from 0 to 1")
        if not rerank and strength not in (0, DEFAULT_STRENGTH):
            raise InputError(
                "strength acts by reranking, which needs a classifier and no --no-rerank"
            )
        build: Callable[..., Pipeline] = Pipeline
        if self.cfg.teacher:
            if not rerank:
                raise InputError("a teacher reranks, which needs a classifier and no --no-rerank")
            build = partial(
                TaughtPipeline,
                teacher=self.teacher,
                weights=self.cfg,
                allowance=self.cfg.rerank_allowance,
                nbest=nbest,
            )
        return build(
            Generator(self.model, beam, self.cfg.shortlist_size, self.cfg.merge_after),
            self.corpus.vocabulary,
            self.opposition if self.cfg.classifier else None,
            self.scorer_at(strength) if rerank else None,
            keep,
            enabled=strength > 0,
            steering=self.cfg.rerank_steering if rerank else 0.0,
            finalists=self.cfg.finalists and max(round(self.cfg.finalists * beam), nbest),
        )

    @cached_property
    def target_style(self) -> int:
        if not self.cfg.target_style:
            names = ", ".join(self.corpus.styles)
            raise InputError(f"--target-style is missing; choose one of: {names}")
        return style_index(self.corpus.styles, self.cfg.target_style)

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        styles = [s for number, s in enumerate(self.corpus.styles) if number != self.target_style]
        if self.cfg.source_style:
            styles = [self.corpus.styles[style_index(self.corpus.styles, self.cfg.source_style)]]
        pairs = [
            Pair(words, words, self.target_style) for words in self.corpus.split(split, styles)
        ]
        self.datasets[split] = PairDataset(pairs, with_targets=False)
        self.own_style = NOT_THE_TARGET

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        # fairseq reads its input as plain UTF-8, which keeps a byte order mark.
        texts = [encode_fn(line.removeprefix("\ufeff")) for line in lines]
        if self.corpus.vocabulary.has_subwords and any(t[:1] not in SPACE for t in texts):
            raise InputError(
                "this model reads subwords; add --bpe sentencepiece "
                "--sentencepiece-model RUN/corpus/sentencepiece.model"
            )
        sentences = self.corpus.vocabulary.parse(texts)
        self.typed_lines.add(sentences)
        tokens = [torch.tensor([*sentence.ids, EOS]) for sentence in sentences]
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
        spare_the_garbage_collector()
        cfg, own_style = self.cfg, self.own_style
        if cfg.source_style:
            own_style = style_index(self.corpus.styles, cfg.source_style)
        if cfg.print_relevance and not self.model.predicts_relevance:
            raise InputError("this model predicts no relevance; leave out --print-relevance")
        details = Path(cfg.details) if cfg.details else None
        if details:
            write_lines(details, [])
        rerank = bool(cfg.classifier) and not cfg.no_rerank
        pipeline = self.pipeline(args.beam, cfg.strength, rerank, cfg.keep.split("|"), args.nbest)
        rewriter = TextRewriter(
            pipeline,
            self.corpus.styles,
            self.target_style,
            own_style,
            args.nbest,
            with_relevance=cfg.print_relevance or details is not None,
        )
        return StockGenerator(rewriter, self.typed_lines, cfg.print_relevance, details)
