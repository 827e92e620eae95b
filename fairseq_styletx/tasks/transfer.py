"""Rewriting with a small model, through `fairseq-generate` and `fairseq-interactive`."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.compat import spare_the_garbage_collector
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.data.open_vocabulary import OpenVocabulary
from fairseq_styletx.data.sentence import Words
from fairseq_styletx.data.vocabulary import EOS, UNK, Vocabulary
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.subwords import SPACE
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET
from fairseq_styletx.pipeline.protocols import Attempt
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.rewriters.small.proposing import Beam
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig, networks_of
from fairseq_styletx.tasks.patches import command_flags, decoding_flags
from fairseq_styletx.tasks.patches.command_flags import CommandFlags
from fairseq_styletx.tasks.patches.command_output import CommandGenerator, TypedLines
from fairseq_styletx.text.segmentation import MAX_WORDS
from fairseq_styletx.text.styles import style_index

logger = logging.getLogger(__name__)


@dataclass
class StyleTransferConfig(StyleTaskConfig, SmallOptions, CommandFlags):
    pass


@register_task("style_transfer", dataclass=StyleTransferConfig)
class StyleTransferTask(StyleTask):
    # Set when reading binarized files, whose styles are known.
    own_style: str | None = None

    def __init__(self, cfg: StyleTransferConfig) -> None:
        super().__init__(cfg)
        self.typed_lines = TypedLines()
        self.printed_vocabulary = OpenVocabulary(self.corpus.vocabulary)

    @property
    def source_dictionary(self) -> Vocabulary:
        return self.printed_vocabulary

    target_dictionary = source_dictionary

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> EncoderDecoder:
        model = super().build_model(cfg, from_checkpoint)
        self.networks = networks_of(model, self)
        return model

    @property
    def target_style(self) -> int:
        return self.corpus.styles.index(command_flags.target_style(self.cfg, self.corpus.styles))

    @property
    def source_style(self) -> str | None:
        name, styles = self.cfg.source_style, self.corpus.styles
        return styles[style_index(styles, name)] if name else None

    def load_dataset(self, split: str, combine: bool = False, **unused: Any) -> None:
        target = self.target_style
        others = [style for number, style in enumerate(self.corpus.styles) if number != target]
        styles = [self.source_style] if self.source_style else others
        pairs = [Pair(words, words, target) for s in styles for words in self._read(split, s)]
        self.datasets[split] = PairDataset(pairs, with_targets=False)
        self.own_style = NOT_THE_TARGET

    def _read(self, split: str, style: str) -> list[Words]:
        vocabulary, text = self.printed_vocabulary, self.corpus.path(split, style)
        if text.is_file() and (lines := read_lines(text)):
            return [vocabulary.group(vocabulary.read(line)) for line in lines]
        sentences = list(self.corpus.split(split, [style]))
        if lost := sum((UNK,) in words for words in sentences):
            logger.warning(
                f"binarizing turned words of {lost} of the {len(sentences)} sentences of "
                f"{split}.{style} into <unk>, which lowers BLEU; to have them copied, give "
                "fairseq-preprocess that split with --dataset-impl raw"
            )
        return sentences

    def valid_step(self, *arguments: object) -> NoReturn:
        raise InputError("validation rewrites into all other styles; leave out --target-style")

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        # Subwords are cut first, and a byte order mark would become one.
        texts = [encode_fn(line.removeprefix("\ufeff")) for line in lines]
        if self.corpus.vocabulary.has_subwords and any(t[:1] not in SPACE for t in texts):
            raise InputError(
                "this model reads subwords; add --bpe sentencepiece "
                "--sentencepiece-model RUN/corpus/sentencepiece.model"
            )
        sentences = list(map(self.printed_vocabulary.read, texts))
        self.typed_lines.add(sentences)
        tokens = [torch.tensor([*ids, EOS]) for ids in sentences]
        return tokens, [len(sentence) for sentence in tokens]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **unused: object
    ) -> PairDataset:
        target = self.target_style
        sentences = (self.corpus.vocabulary.group(tokens[:-1].tolist()) for tokens in src_tokens)
        return PairDataset([Pair(words, words, target) for words in sentences], with_targets=False)

    def build_generator(
        self,
        models: list[EncoderDecoder],
        args: GenerationConfig,
        prefix_allowed_tokens_fn: object = None,
        **unused: object,
    ) -> CommandGenerator:
        command_flags.refuse_unsupported(models, args, decoding_flags.HONOURED)
        if prefix_allowed_tokens_fn:
            raise InputError("prefix_allowed_tokens_fn is not supported; leave it out")
        spare_the_garbage_collector()
        cfg = self.cfg
        rewriter = SmallRewriter(self.networks, None, decoding_flags.decoding_of(args))
        own_style = self.source_style or self.own_style
        if cfg.print_relevance and not self.networks.rewriter.predicts_relevance:
            raise InputError("this model predicts no relevance; leave out --print-relevance")
        details = command_flags.emptied_details(cfg)
        options = command_flags.rewrite_options(
            cfg, args, own_style, can_rerank=bool(cfg.classifier)
        )
        pipeline, style = rewriter.pipeline(options), self.corpus.styles[self.target_style]
        tokens, vocabulary = rewriter.tokens, self.printed_vocabulary
        scorer = Beam(Generator(self.networks.rewriter, 1, cfg.shortlist_size), tokens)

        def hypotheses(attempts: Sequence[Attempt]) -> list[Hypothesis]:
            """A source that stands for want of a rewrite has no score yet."""
            scorer.log_probs(
                [a for a in attempts if len(tokens.sentence(a.request).words) <= MAX_WORDS]
            )
            return [
                # What is too long to be rewritten is also too long to be written.
                Hypothesis(vocabulary.printable(ids), log_probs or [-math.inf] * (len(ids) + 1))
                for ids, log_probs, _ in map(tokens.hypothesis, attempts)
            ]

        return CommandGenerator(
            pipeline,
            lambda ids: tokens.request(pipeline, vocabulary.source(ids), style),
            hypotheses,
            self.typed_lines,
            cfg.print_relevance,
            details,
        )
