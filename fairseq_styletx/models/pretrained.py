"""A frozen language model with a LoRA adapter (Hu et al., 2022). It rewrites and judges."""

import copy
import inspect
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import BaseFairseqModel, register_model
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from fairseq_styletx.compat import option
from fairseq_styletx.data.prompts import Prompts
from fairseq_styletx.errors import DamagedModelError, InputError, refuse_newer
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.devices import without_cudnn_attention
from fairseq_styletx.storage.adapter import (
    ALPHA_PER_RANK,
    DEFAULT_BACKBONE,
    DEFAULT_RANK,
    FORMAT_VERSION,
    AdapterSettings,
    is_chat_format,
)

VERSION_KEY = "format_version"


@dataclass
class PretrainedConfig(FairseqDataclass):
    backbone: str = option(
        DEFAULT_BACKBONE, "a causal language model's Hugging Face name or folder"
    )
    backbone_revision: str = option("", "its commit (default: the newest, which is then recorded)")
    lora_rank: int = option(DEFAULT_RANK, "rank of the adapter of each linear layer")
    frozen_layers: int = option(0, "give the lowest N layers no adapter, which saves time and size")
    lora_dropout: float = option(0.0, "dropout on the adapters' input")
    styles: str = option(
        "", "the styles offered, separated by commas (default: those of the pairs)"
    )
    meaning_styles: str = option("", "those that change what is said, like sentiment, not how")
    opposites: str = option("", "styles that exclude each other, as in formal:informal,a:b")
    entailment_model: str = option("", "a classifier of entailment, to check the other styles by")
    chat_format: str = option("", "ask as in a chat: the JSON of `chat` in a model's rewriter.json")


def _chat_format(given: str) -> dict[str, list[str]]:
    with suppress(ValueError):
        if is_chat_format(chat := json.loads(given)):
            return chat
    raise InputError(
        "--chat-format needs a JSON object of system, user and assistant, each with the two texts "
        "before and after its turn"
    )


def adapter_settings(cfg: PretrainedConfig) -> AdapterSettings:
    styles, meaning, opposites = (
        [name.strip() for name in names.split(",") if name.strip()]
        for names in (cfg.styles, cfg.meaning_styles, cfg.opposites)
    )
    pairs = [pair.partition(":")[::2] for pair in opposites]
    if unknown := sorted({*meaning, *(name for pair in pairs for name in pair)} - set(styles)):
        raise InputError(
            f"--meaning-styles or --opposites has {unknown[0]!r}; choose from {', '.join(styles)}"
        )
    return AdapterSettings(
        cfg.backbone,
        cfg.backbone_revision,
        cfg.lora_rank,
        styles,
        meaning,
        {a: b for pair in pairs for a, b in (pair, pair[::-1])},
        cfg.entailment_model,
        # An earlier checkpoint has neither flag.
        chat=_chat_format(cfg.chat_format) if getattr(cfg, "chat_format", "") else {},
        frozen_layers=getattr(cfg, "frozen_layers", 0),
    )


def lora_config(settings: AdapterSettings, dropout: float = 0.0) -> Any:
    from peft import LoraConfig

    frozen = "|".join(map(str, range(settings.frozen_layers)))
    return LoraConfig(
        r=settings.rank,
        lora_alpha=ALPHA_PER_RANK * settings.rank,
        lora_dropout=dropout,
        target_modules="all-linear",
        exclude_modules=rf".*\.({frozen})\..*" if frozen else None,
        task_type="CAUSAL_LM",
        base_model_name_or_path=settings.backbone,
        revision=settings.revision or None,
    )


class Read(NamedTuple):
    """log_probs is (batch, length), of each token of the targets and zero elsewhere.

    verdicts is (batch,): the log-odds that each target is a usable rewrite.
    """

    log_probs: Tensor
    verdicts: Tensor


@register_model("pretrained", dataclass=PretrainedConfig)
class AdaptedModel(BaseFairseqModel):
    """Its state is the adapter alone, under peft's names."""

    def __init__(self, settings: AdapterSettings, half: bool, dropout: float = 0.0) -> None:
        super().__init__()
        self.settings = settings
        network, tokenizer = hugging_face.load_backbone(settings.backbone, settings.revision, half)
        from peft import get_peft_model

        # transformers renamed it during version 5.
        is_renamed = "cache" in inspect.signature(network.forward).parameters
        self._cache_argument = "cache" if is_renamed else "past_key_values"
        if not 0 <= settings.frozen_layers < (layers := network.config.num_hidden_layers):
            raise InputError(f"{settings.backbone} has {layers} layers; give fewer --frozen-layers")
        self.network = (
            get_peft_model(network, lora_config(settings, dropout)) if settings.rank else network
        )
        self.prompts = Prompts(
            tokenizer.backend_tokenizer, tokenizer.bos_token, tokenizer.eos_token, settings.chat
        )

    @classmethod
    def build_model(cls, cfg: PretrainedConfig, task: Any) -> "AdaptedModel":
        if not hasattr(task, "uses_half_precision"):
            raise InputError("a pretrained model learns from aligned texts; use --task style_pairs")
        if cfg.lora_rank < 1:
            raise InputError("--lora-rank must be at least 1, or there is nothing to train")
        return cls(adapter_settings(cfg), task.uses_half_precision, cfg.lora_dropout)

    @property
    def device(self) -> torch.device:
        return self.network.device

    def _run(self, **inputs: Any) -> Any:
        is_half = self.network.dtype == torch.bfloat16
        # A CPU's fused attention is five times slower to differentiate in bfloat16.
        is_plain = is_half and self.device.type == "cpu"
        attention = sdpa_kernel(SDPBackend.MATH) if is_plain else without_cudnn_attention()
        # peft keeps the adapter in full precision, and would compute it so too.
        with torch.autocast(self.device.type, torch.bfloat16, is_half), attention:
            return self.network(**inputs)

    def forward(self, tokens: Tensor, lengths: Tensor, is_target: Tensor) -> Read:
        # The output layer is a seventh of the work, and no prompt needs it.
        needed = tokens.size(1) + 1 - int(is_target.any(0).int().argmax())
        logits = self._run(input_ids=tokens, use_cache=False, logits_to_keep=needed).logits
        skipped = tokens.size(1) - logits.size(1)
        predicting = logits[is_target.roll(-1, 1)[:, skipped:]].float().log_softmax(-1)
        log_probs = torch.zeros_like(tokens, dtype=torch.float)
        log_probs[is_target] = predicting.gather(1, tokens[is_target].unsqueeze(1)).squeeze(1)
        last = logits[torch.arange(len(tokens), device=tokens.device), lengths - 1 - skipped]
        return Read(log_probs, self.verdicts(last))

    def step(self, tokens: Tensor, mask: Tensor, cache: Any) -> tuple[Tensor, Any]:
        """The next token's logits, and the cache. `mask` covers all tokens so far, but padding."""
        logits, cache = self._run(
            input_ids=tokens,
            attention_mask=mask,
            position_ids=(mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.size(1) :],
            use_cache=True,
            logits_to_keep=1,
            **{self._cache_argument: cache},
        )[:2]
        return logits[:, -1].float(), cache

    def verdicts(self, logits: Tensor) -> Tensor:
        """From the logits that follow the question."""
        no, yes = logits[:, self.prompts.answers].float().unbind(1)
        return yes - no

    def state_dict(self, *unused: object, **options: object) -> dict[str, Tensor]:
        from peft import get_peft_model_state_dict

        adapter = get_peft_model_state_dict(self.network, save_embedding_layers=False)
        return {**adapter, VERSION_KEY: torch.tensor(FORMAT_VERSION)}

    def load_state_dict(
        self, state_dict: dict[str, Tensor], *unused: object, **options: object
    ) -> None:
        from peft import set_peft_model_state_dict

        adapter = dict(state_dict)
        refuse_newer("the adapter", int(adapter.pop(VERSION_KEY, FORMAT_VERSION)), FORMAT_VERSION)
        own = self.state_dict()
        for key in sorted((own.keys() | adapter.keys()) - {VERSION_KEY}):
            if key not in own or key not in adapter or own[key].shape != adapter[key].shape:
                raise DamagedModelError(
                    f"the adapter does not fit {self.settings.backbone} at rank "
                    f"{self.settings.rank}, at {key}; restore it, or give the same model flags"
                )
        set_peft_model_state_dict(self.network, adapter)

    def without_adapter(self) -> "AdaptedModel":
        """It shares the weights. peft's own switch would hold for every thread at once."""
        if not self.settings.rank:
            return self
        layers = [module for module in self.modules() if not any(module.children())]
        plain = copy.deepcopy(self, {id(own): own for own in [*layers, self.prompts]})
        plain.network = plain.network.unload()
        return plain

    def merge(self) -> None:
        """Fold the adapter in for speed, for good. Half precision would round much of it away."""
        if self.network.dtype == torch.float32:
            self.network = self.network.merge_and_unload()
