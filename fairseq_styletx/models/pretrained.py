"""All use of the optional transformers library. Nothing here runs code from a model's files."""

import json
from types import ModuleType
from typing import Any

from fairseq_styletx.errors import InputError

# Encoder-decoders that were pretrained to fill in masked spans, and share their layout.
FAMILIES = ("bart", "mbart")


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
    try:
        config = transformers().AutoConfig.from_pretrained(name, trust_remote_code=False)
    except (OSError, ValueError):
        raise InputError(
            f"cannot load the teacher {name!r}; give a Hugging Face name that this machine can "
            "download, such as facebook/bart-base, or a folder"
        ) from None
    if config.model_type not in FAMILIES:
        raise InputError(
            f"the teacher {name!r} is a {config.model_type} model; give a BART or mBART one, "
            "such as facebook/bart-base"
        )
    return config.to_json_string()


def empty_network(settings: str, **changes: Any) -> Any:
    library = transformers()
    return library.AutoModel.from_config(
        library.AutoConfig.for_model(**json.loads(settings) | changes), trust_remote_code=False
    )


def download(name: str) -> tuple[Any, Any]:
    """A model's network and its tokeniser."""
    library = transformers()
    return (
        library.AutoModel.from_pretrained(name, trust_remote_code=False),
        library.AutoTokenizer.from_pretrained(name, trust_remote_code=False),
    )
