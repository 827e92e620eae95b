"""A teacher's pretrained network, from Hugging Face or a folder."""

import json
from typing import Any

import torch

from fairseq_styletx.errors import InputError
from fairseq_styletx.models.hugging_face import quietly, transformers
from fairseq_styletx.rewriters.small.teacher.packing import check_packing
from fairseq_styletx.storage import hub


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


def check_teacher(name: str, reads_weights: bool) -> None:
    """Refuses an unfit one before any time is spent on the stages that precede it."""
    architecture(name)
    if reads_weights:
        model, _ = download(name)
        check_packing(model.base_model.float(), name)
