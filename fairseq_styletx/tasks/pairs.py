"""Training a pretrained rewriter on aligned texts, and rewriting with it through fairseq."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

import torch
from fairseq.dataclass.configs import GenerationConfig
from fairseq.tasks import FairseqTask, register_task
from omegaconf import II, MISSING
from torch import Tensor

from fairseq_styletx.compat import option
from fairseq_styletx.data.example_datasets import ByteDataset, ByteDictionary, ExampleDataset
from fairseq_styletx.data.noise.rewrites import Spoiler
from fairseq_styletx.data.vocabulary import EOS
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.examples import Example, read_examples
from fairseq_styletx.formats.corpus.pairs import MAX_PAIR_WORDS
from fairseq_styletx.models.byte_linear import round_frozen_layers
from fairseq_styletx.models.devices import best_device, suits_half_precision
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.rewriters.pretrained.torch.loading import read_adapter
from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork
from fairseq_styletx.rewriters.small.generation.search import Hypothesis
from fairseq_styletx.storage.finding import find_adapter
from fairseq_styletx.storage.hub import newest_revision
from fairseq_styletx.tasks.parts.base import Precision
from fairseq_styletx.tasks.parts.rounds import turn_of
from fairseq_styletx.tasks.parts.text_refinement import TextRefinementConfig, refined_pairs
from fairseq_styletx.tasks.patches import command_flags
from fairseq_styletx.tasks.patches.command_flags import CommandFlags
from fairseq_styletx.tasks.patches.command_output import CommandGenerator, TypedLines
from fairseq_styletx.text.segmentation import rough_words
from fairseq_styletx.text.styles import style_index

logger = logging.getLogger(__name__)


@dataclass
class StylePairsConfig(CommandFlags, TextRefinementConfig):
    data: str = option(MISSING, "folder of <split>.jsonl files, with source, target and style")
    precision: Precision = option(  # type: ignore[valid-type]
        "auto", "mixed holds the backbone in bfloat16; auto does so where that is faster"
    )
    eight_bit: bool = option(False, "on a CPU, train with the backbone's products in 8 bits")
    from_adapter: str = option("", "start from this exported adapter: a folder, or fast")
    round_size: int = option(0, "pairs in an epoch, in a random order (0: all)")
    rehearsal: str = option("", "JSON Lines of pairs that were learnt before, and must stay so")
    rehearsal_size: int = option(0, "those in an epoch (0: all)")
    spoiled_share: float = option(0.45, "share of the pairs also shown spoiled, to teach judging")
    only_given: bool = option(False, "show no pair spoiled, half done or finished")
    cpu: bool = II("common.cpu")
    amp: bool = II("common.amp")
    train_subset: str = II("dataset.train_subset")
    max_epoch: int = II("optimization.max_epoch")


@register_task("style_pairs", dataclass=StylePairsConfig)
class StylePairsTask(FairseqTask):
    model: AdaptedModel
    source_dictionary = target_dictionary = ByteDictionary()

    def __init__(self, cfg: StylePairsConfig) -> None:
        super().__init__(cfg)
        if cfg.amp:
            raise InputError("--amp is not supported by this task; use --precision mixed")
        if cfg.eight_bit and self._device.type != "cpu":
            raise InputError("--eight-bit is for a CPU; leave it out, or add --cpu")
        self.typed_lines = TypedLines()
        self._is_training = False

    @property
    def _device(self) -> torch.device:
        return torch.device("cpu") if self.cfg.cpu else best_device()

    @property
    def uses_half_precision(self) -> bool:
        """A CPU rewrites in single precision, as it does from an exported adapter."""
        return suits_half_precision(self.cfg.precision, self._device, on_cpu=self._is_training)

    def _path(self, split: str) -> Path:
        return Path(self.cfg.data, f"{split}.jsonl")

    def _read(self, split: str) -> list[Example]:
        given = read_examples(self._path(split))
        short = [
            e for e in given if max(len(rough_words(text)) for text in e[:2]) <= MAX_PAIR_WORDS
        ]
        if len(short) < len(given):
            logger.warning(
                f"left out {len(given) - len(short)} pairs of over {MAX_PAIR_WORDS} words"
            )
        if not short:
            raise InputError(f"{self._path(split)} has only long texts; split them into paragraphs")
        return short

    @cached_property
    def examples(self) -> list[Example]:
        return self._read(self.cfg.train_subset)

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> AdaptedModel:
        if not hasattr(cfg, "backbone"):
            raise InputError("--task style_pairs needs --arch pretrained, or a checkpoint of one")
        # fairseq saves this very object, so a checkpoint knows its styles and its backbone.
        if not cfg.styles:
            cfg.styles = ",".join(sorted({example.style for example in self.examples}))
        if Path(cfg.backbone).is_dir():
            cfg.backbone = str(Path(cfg.backbone).resolve())
        cfg.backbone_revision = cfg.backbone_revision or newest_revision(cfg.backbone)
        self._is_training = not from_checkpoint
        self.model = super().build_model(cfg, from_checkpoint)
        if self.cfg.from_adapter and not from_checkpoint:
            self.model.load_state_dict(read_adapter(find_adapter(self.cfg.from_adapter)))
        if self.cfg.eight_bit and not from_checkpoint:
            round_frozen_layers(self.model)
            # Or else attention, in single precision, would now take a seventh of the time.
            torch.backends.cuda.allow_fp16_bf16_reduction_math_sdp(True)
        return self.model

    def has_sharded_data(self, split: str) -> bool:
        """Makes fairseq call `load_dataset` before every epoch."""
        return True

    def load_dataset(
        self, split: str, combine: bool = False, epoch: int = 1, **unused: Any
    ) -> None:
        if self.cfg.target_style:
            self.datasets[split] = self._to_rewrite(split)
            return
        if split != self.cfg.train_subset:
            examples = self._with_spoiled(self._read(split), Random(0))
        elif 0 < self.cfg.max_epoch < epoch:
            # fairseq asks for one more epoch than it trains on, and looks only at its first batch.
            examples = self.examples[:1]
        else:
            examples = self._with_spoiled(self._round(epoch), Random(f"{self.cfg.seed} {epoch}"))
        self.datasets[split] = ExampleDataset(examples, self.model.prompts)

    def _round(self, epoch: int) -> list[Example]:
        cfg = self.cfg
        examples = turn_of(self.examples, cfg.round_size, epoch, cfg.seed)
        if cfg.rehearsal:
            old = read_examples(Path(cfg.rehearsal))
            examples += turn_of(old, cfg.rehearsal_size, epoch, cfg.seed)
        return examples + (refined_pairs(cfg, self.model, epoch) if cfg.unpaired else [])

    def _with_spoiled(self, examples: list[Example], rng: Random) -> list[Example]:
        if self.cfg.only_given:
            return examples
        good = [e for e in examples if e.usable and e.imitate and e.source != e.target]
        spoil, share = Spoiler(good), self.cfg.spoiled_share
        return examples + [more for pair in good for more in spoil(pair, share, rng)]

    @property
    def target_style(self) -> str:
        return command_flags.target_style(self.cfg, self.model.settings.styles)

    def _to_rewrite(self, split: str) -> ByteDataset:
        """The split's texts for the target style, or for none in particular."""
        ids, style = self.source_dictionary.ids, self.target_style
        given = read_examples(self._path(split), needs_targets=False)
        examples = [e for e in given if e.style in ("", style) and e.imitate]
        if not examples:
            raise InputError(f"{self._path(split)} has no text to make {style}; check its styles")
        references = [ids(e.target) for e in examples] if all(e.target for e in examples) else []
        return ByteDataset([ids(example.source) for example in examples], references)

    def get_interactive_tokens_and_lengths(
        self, lines: list[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[Tensor], list[int]]:
        # fairseq reads its input as plain UTF-8, which keeps a byte order mark.
        texts = [self.source_dictionary.ids(line.removeprefix("\ufeff")) for line in lines]
        self.typed_lines.add(texts)
        return [torch.tensor([*ids, EOS]) for ids in texts], [len(ids) + 1 for ids in texts]

    def build_dataset_for_inference(
        self, src_tokens: list[Tensor], src_lengths: list[int], **unused: object
    ) -> ByteDataset:
        return ByteDataset([tokens[:-1].tolist() for tokens in src_tokens])

    def build_generator(
        self, models: list[AdaptedModel], args: GenerationConfig, **unused: object
    ) -> CommandGenerator:
        command_flags.refuse_unsupported(models, args)
        cfg, style, styles = self.cfg, self.target_style, self.model.settings.styles
        own_style = styles[style_index(styles, cfg.source_style)] if cfg.source_style else None
        self.model.merge()
        options = command_flags.rewrite_options(cfg, args, own_style)
        pipeline, dictionary = (
            TorchNetwork(self.model).rewriter().steered_by(Path(cfg.data)).pipeline(options),
            self.source_dictionary,
        )
        return CommandGenerator(
            pipeline,
            lambda tokens: pipeline.request(dictionary.text(tokens), style),
            lambda attempts: [Hypothesis.unscored(dictionary.ids(c.text)) for _, c in attempts],
            self.typed_lines,
            cfg.print_relevance,
            command_flags.emptied_details(cfg),
        )
