"""Rewriting with a small model, through `fairseq-generate` and `fairseq-interactive`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import register_task
from torch import Tensor

from fairseq_styletx.compat import spare_the_garbage_collector
from fairseq_styletx.data.datasets import Pair, PairDataset
from fairseq_styletx.data.vocabulary import EOS, Vocabulary
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.subwords import SPACE
from fairseq_styletx.models.encoder_decoder import EncoderDecoder
from fairseq_styletx.pipeline.pipeline import NOT_THE_TARGET
from fairseq_styletx.rewriters.small.options import SmallOptions
from fairseq_styletx.rewriters.small.rewriter import SmallRewriter
from fairseq_styletx.tasks.parts.base import StyleTask, StyleTaskConfig, networks_of
from fairseq_styletx.tasks.patches import command_flags, decoding_flags
from fairseq_styletx.tasks.patches.command_flags import CommandFlags
from fairseq_styletx.tasks.patches.command_output import CommandGenerator, TypedLines
from fairseq_styletx.text.styles import style_index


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
        # fairseq prints through this one object, so it learns each buffer's unknown words.
        self.printed_vocabulary = self.corpus.vocabulary.knowing(())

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
        sentences = self.corpus.split(split, [self.source_style] if self.source_style else others)
        pairs = [Pair(words, words, target) for words in sentences]
        self.datasets[split] = PairDataset(pairs, with_targets=False)
        self.own_style = NOT_THE_TARGET

    def valid_step(self, *arguments: object) -> NoReturn:
        raise InputError("validation rewrites into all other styles; leave out --target-style")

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
        self.printed_vocabulary.unknown_words = sentences[0].unknown_words if sentences else ()
        self.typed_lines.add(sentence.ids for sentence in sentences)
        tokens = [torch.tensor([*sentence.ids, EOS]) for sentence in sentences]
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
        tokens = rewriter.tokens
        return CommandGenerator(
            pipeline,
            lambda ids: tokens.request(pipeline, self.printed_vocabulary.sentence(ids), style),
            tokens.hypothesis,
            self.typed_lines,
            cfg.print_relevance,
            details,
        )
