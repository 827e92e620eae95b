"""Loading with the transformers library. Nothing here runs code from a model's files."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import torch
from safetensors import SafetensorError

from fairseq_styletx.storage import hub


def transformers() -> ModuleType:
    """Imported when first needed, since that takes seconds."""
    import transformers

    return transformers


@contextmanager
def quietly() -> Iterator[None]:
    """The library's settings are the host program's again afterwards."""
    log = transformers().logging
    level, has_bars = log.get_verbosity(), log.is_progress_bar_enabled()
    log.set_verbosity_error()
    log.disable_progress_bar()
    try:
        yield
    finally:
        log.set_verbosity(level)
        if has_bars:
            log.enable_progress_bar()


def _load(kind: str, name: str, revision: str, dtype: torch.dtype) -> tuple[Any, Any]:
    """A network and its tokeniser."""
    library, folder = transformers(), hub.local_folder(name, revision)
    try:
        with quietly():
            # Users' text stays text, even where it spells one of the special tokens.
            tokenizer = library.AutoTokenizer.from_pretrained(
                folder, split_special_tokens=True, trust_remote_code=False
            )
            # By default it would download kernels for the device from the hub, and run them.
            network = getattr(library, kind).from_pretrained(
                folder,
                dtype=dtype,
                use_safetensors=True,
                trust_remote_code=False,
                use_kernels=False,
            )
    except (OSError, ValueError, SafetensorError):
        raise hub.damaged(name) from None
    return network, tokenizer


def load_backbone(name: str, revision: str, half: bool) -> tuple[Any, Any]:
    dtype = torch.bfloat16 if half else torch.float32
    network, tokenizer = _load("AutoModelForCausalLM", name, revision, dtype)
    if not hub.is_causal(network.config.architectures) or tokenizer.eos_token_id is None:
        raise hub.not_causal(name)
    # Given a slice of the positions, torch would go through this largest matrix once for each text.
    network.get_output_embeddings().register_forward_pre_hook(lambda _, args: args[0].contiguous())
    return network, tokenizer


def load_classifier(name: str, revision: str = "") -> tuple[Any, Any]:
    return _load("AutoModelForSequenceClassification", name, revision, torch.float32)


def load_encoder(name: str) -> tuple[Any, Any]:
    return _load("AutoModel", name, "", torch.float32)
