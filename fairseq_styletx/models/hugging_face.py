"""All use of the transformers library. Nothing here runs code from a model's files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType
from typing import Any

import torch
from safetensors import SafetensorError

from fairseq_styletx.errors import InputError
from fairseq_styletx.runs import hub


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
    """A network and its tokeniser. They are downloaded only if the cache lacks them."""
    library = transformers()
    local = {"revision": revision or None, "local_files_only": True, "trust_remote_code": False}

    def load() -> tuple[Any, Any]:
        with quietly():
            # Users' text stays text, even where it spells one of the special tokens.
            tokenizer = library.AutoTokenizer.from_pretrained(
                name, split_special_tokens=True, **local
            )
            build = getattr(library, kind).from_pretrained
            # Its look for an adapter does not inherit the other options.
            options = {"adapter_kwargs": {"local_files_only": True}, "use_safetensors": True}
            return build(name, dtype=dtype, **options, **local), tokenizer

    faults = OSError, ValueError, SafetensorError
    if not Path(name).is_dir():
        with suppress(*faults):
            return load()
        hub.fetch(name, revision)
    try:
        return load()
    except faults:
        raise hub.damaged(name) from None


def load_backbone(name: str, revision: str, half: bool) -> tuple[Any, Any]:
    dtype = torch.bfloat16 if half else torch.float32
    network, tokenizer = _load("AutoModelForCausalLM", name, revision, dtype)
    if not hub.is_causal(network.config.architectures) or tokenizer.eos_token_id is None:
        raise hub.not_causal(name)
    # Given a slice of the positions, torch would go through this largest matrix once for each text.
    network.get_output_embeddings().register_forward_pre_hook(lambda _, args: args[0].contiguous())
    return network, tokenizer


def load_classifier(name: str) -> tuple[Any, Any]:
    return _load("AutoModelForSequenceClassification", name, "", torch.float32)


def load_encoder(name: str) -> tuple[Any, Any]:
    return _load("AutoModel", name, "", torch.float32)


@quietly()
def architecture(name: str) -> str:
    """The settings of a Hugging Face model or folder, as JSON."""
    library = transformers()
    try:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError):
        raise InputError(
            f"cannot load the teacher {name!r}; give a Hugging Face name that this machine can "
            f"download, such as {hub.EXAMPLE}, or a folder"
        ) from None
    if not hub.is_causal(config.architectures):
        raise hub.not_causal(name)
    return config.to_json_string()


@quietly()
def empty_network(settings: str) -> Any:
    """The network without its output layer."""
    library = transformers()
    config = library.AutoConfig.for_model(**json.loads(settings))
    return library.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)


@quietly()
def download(name: str) -> tuple[Any, Any]:
    """A language model and its tokeniser."""
    library = transformers()
    try:
        return (
            library.AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False),
            library.AutoTokenizer.from_pretrained(name, trust_remote_code=False),
        )
    except (OSError, ValueError):
        raise InputError(
            f"cannot load the weights or the tokeniser of {name!r}; download it again"
        ) from None
