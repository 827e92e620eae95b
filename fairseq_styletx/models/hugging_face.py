"""All use of the optional transformers library. Nothing here runs code from a model's files."""

import json
from types import ModuleType
from typing import Any

import torch

from fairseq_styletx.errors import InputError

EXAMPLE = "HuggingFaceTB/SmolLM2-135M"


def transformers() -> ModuleType:
    try:
        import transformers
    except ImportError:
        raise InputError(
            "a teacher needs transformers; run: pip install 'fairseq-styletx[pretrained]'"
        ) from None
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers


def architecture(name: str) -> str:
    """The settings of a Hugging Face model or folder, as JSON."""
    library = transformers()
    try:
        config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError):
        raise InputError(
            f"cannot load the teacher {name!r}; give a Hugging Face name that this machine can "
            f"download, such as {EXAMPLE}, or a folder"
        ) from None
    kinds = config.architectures or []
    if not any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in kinds):
        raise InputError(f"{name!r} is not a left-to-right language model; give one like {EXAMPLE}")
    return config.to_json_string()


def empty_network(settings: str) -> Any:
    """The network without its output layer."""
    library = transformers()
    config = library.AutoConfig.for_model(**json.loads(settings))
    return library.AutoModel.from_config(config, trust_remote_code=False, dtype=torch.float32)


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
