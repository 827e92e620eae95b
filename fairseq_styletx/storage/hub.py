"""Downloading a model's files from Hugging Face."""

import errno
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import InputError

EXAMPLE = "HuggingFaceTB/SmolLM2-135M"
# Settings, tokenisers and weights, but no pickles and no code.
FILE_PATTERNS = ["*.json", "*.safetensors", "*.model", "*.jinja", "merges.txt", "vocab.txt"]


class UnavailableError(InputError):
    """A model is neither on this machine nor within its reach."""


def _unavailable(name: str, error: Exception) -> UnavailableError:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return UnavailableError(f"the disk has no room for {name}; free some, or set HF_HOME")
    return UnavailableError(
        f"cannot load or download {name!r}; check the name, and the connection to huggingface.co"
    )


def damaged(name: str) -> UnavailableError:
    return UnavailableError(
        f"{name!r} is damaged, or not a model of this kind with safetensors weights; "
        "download it again, or name another"
    )


def newest_revision(name: str) -> str:
    """The commit that a Hugging Face name stands for. A folder has none."""
    if Path(name).is_dir():
        return ""
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:  # Its HTTP client's errors share no other base.
        raise _unavailable(name, error) from None


def one_file(name: str, revision: str, file_name: str) -> Path | None:
    """None if the model has no such file, or it cannot be had."""
    if Path(name).is_dir():
        return path if (path := Path(name, file_name)).is_file() else None
    from huggingface_hub import hf_hub_download
    from huggingface_hub.utils import disable_progress_bars

    with suppress(Exception), disable_progress_bars():  # As above.
        return Path(hf_hub_download(name, file_name, revision=revision or None))
    return None


def _download(name: str, revision: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    wanted: dict[str, Any] = {"revision": revision or None, "allow_patterns": FILE_PATTERNS}
    try:
        with disable_progress_bars():
            files = snapshot_download(name, dry_run=True, **wanted)
        if size := sum(file.file_size or 0 for file in files if file.will_download):
            print(f"Downloading {name}, once: {size / 1e6:,.0f} MB", file=sys.stderr)
        return Path(snapshot_download(name, **wanted))
    except Exception as error:  # Its HTTP client's errors share no other base.
        raise _unavailable(name, error) from None


def local_folder(name: str, revision: str) -> Path:
    """The network is used only if the cache lacks some of the model's files."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        options: dict[str, Any] = {"revision": revision or None, "allow_patterns": FILE_PATTERNS}
        folder = Path(snapshot_download(name, local_files_only=True, **options))
        if _is_whole(folder):
            return folder
    return _download(name, revision)


def is_causal(architectures: list[str] | None) -> bool:
    return any(kind.endswith(("ForCausalLM", "LMHeadModel")) for kind in architectures or [])


def check_backbone(name: str, revision: str) -> None:
    """Downloads it if need be, which a training stage would do unseen and on its clock."""
    try:
        config = json.loads((local_folder(name, revision) / "config.json").read_bytes())
        is_fit = is_causal(config.get("architectures"))
    except (OSError, ValueError, AttributeError, TypeError):
        raise damaged(name) from None
    if not is_fit:
        raise not_causal(name)


def not_causal(name: str) -> InputError:
    return InputError(f"{name!r} is not a left-to-right language model; give one like {EXAMPLE}")


def _is_whole(folder: Path) -> bool:
    """Weights in shards are named like `model-00001-of-00003.safetensors`."""
    weights = list(folder.glob("model*.safetensors"))
    shards = int(weights[0].stem.partition("-of-")[2] or 1) if weights else 1
    vocabularies = "tokenizer.json", "vocab.txt", "vocab.json"
    has_vocabulary = any((folder / name).exists() for name in vocabularies)
    settings = "config.json", "tokenizer_config.json"
    return (
        len(weights) >= shards and has_vocabulary and all((folder / s).exists() for s in settings)
    )
