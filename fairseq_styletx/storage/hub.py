"""Downloading a model's files from Hugging Face."""

import errno
import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import InputError, UnavailableError
from fairseq_styletx.storage.resources import require_disk

EXAMPLE = "HuggingFaceTB/SmolLM2-135M"
# Settings, tokenisers and weights, but no pickles and no code.
FILE_PATTERNS = ["*.json", "*.safetensors", "*.model", "*.jinja", "merges.txt", "vocab.txt"]
# A small model's checkpoints are read as tensors alone.
EXPORT_PATTERNS = ["*.json", "*.jsonl", "*.safetensors", "*.model", "*.txt", "*.pt"]
# Weights come in two bytes or more, and the engine keeps one.
CONVERTED_SHARE = 0.55


def _unavailable(name: str, error: BaseException) -> UnavailableError:
    from huggingface_hub.errors import GatedRepoError, HFValidationError

    cause: BaseException | None = error
    while cause:
        code = getattr(cause, "errno", None)
        if code in (errno.ENOSPC, errno.EDQUOT):
            return UnavailableError(f"the disk has no room for {name}; free some, or set HF_HOME")
        if code in (errno.EACCES, errno.EROFS, errno.ENOTDIR) and getattr(cause, "filename", None):
            return UnavailableError(
                f"{name} cannot be stored in {cause.filename}; set HF_HOME to a writable folder"  # type: ignore[attr-defined]
            )
        if isinstance(cause, GatedRepoError):
            return UnavailableError(
                f"{name} is gated; accept its terms on huggingface.co, and set HF_TOKEN"
            )
        cause = cause.__cause__
    if Path(name).is_file():
        return UnavailableError(f"{name} is a file; give a model's folder, or its name on the hub")
    if isinstance(error, HFValidationError):
        return UnavailableError(f"there is no folder {name!r}, nor can a model have that name")
    return UnavailableError(
        f"cannot load or download {name!r}; check the name, and the connection to huggingface.co"
    )


def cache_folder() -> Path:
    """Ours, beside Hugging Face's downloads."""
    from huggingface_hub import constants

    return Path(constants.HF_ASSETS_CACHE, "fairseq-styletx")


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
        # A download by commit leaves no record of which is the newest.
        whole = filter(_is_whole, _snapshots(name))
        if cached := max(whole, key=lambda folder: folder.stat().st_mtime, default=None):
            return cached.name
        raise _unavailable(name, error) from None


def _snapshots(name: str) -> list[Path]:
    from huggingface_hub import constants

    folder = Path(constants.HF_HUB_CACHE, f"models--{name.replace('/', '--')}", "snapshots")
    return list(folder.iterdir()) if folder.is_dir() else []


def is_downloaded(name: str) -> bool:
    return any(map(_is_whole, _snapshots(name)))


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
    from huggingface_hub import constants, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    wanted: dict[str, Any] = {"revision": revision or None, "allow_patterns": FILE_PATTERNS}
    try:
        with disable_progress_bars():
            files = snapshot_download(name, dry_run=True, **wanted)
        if size := sum(file.file_size or 0 for file in files if file.will_download):
            require_disk(name, room := size * (1 + CONVERTED_SHARE), Path(constants.HF_HUB_CACHE))
            print(
                f"Downloading {name}, once: {size / 1e6:,.0f} MB. With its converted copy it takes "
                f"up to {room / 1e6:,.0f} MB of disk.",
                file=sys.stderr,
            )
        return Path(snapshot_download(name, **wanted))
    except UnavailableError:
        raise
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
    if not revision and is_downloaded(name):
        return local_folder(name, newest_revision(name))
    return _download(name, revision)


def exported_model(name: str, revision: str, marks: Sequence[str]) -> Path:
    """One of ours, which has one of the files `marks`. Once it is here, the hub is not asked.

    They are fetched last, so that a download that broke off is not taken for a whole one.
    """
    from huggingface_hub import hf_hub_download, snapshot_download, try_to_load_from_cache
    from huggingface_hub.utils import disable_progress_bars

    pinned: dict[str, Any] = {"revision": revision or None}
    try:
        for mark in marks:
            if isinstance(path := try_to_load_from_cache(name, mark, **pinned), str):
                return Path(path).parent
        with disable_progress_bars():
            files = snapshot_download(name, dry_run=True, allow_patterns=list(marks), **pinned)
            if files:
                snapshot_download(
                    name, allow_patterns=EXPORT_PATTERNS, ignore_patterns=list(marks), **pinned
                )
                return Path(hf_hub_download(name, files[0].filename, **pinned)).parent
    except Exception as error:  # Its HTTP client's errors share no other base.
        raise UnavailableError(
            f"there is no folder {name}, and {_unavailable(name, error)}"
        ) from None
    raise InputError(f"{name} is no model that styletx export wrote; for a chat model, use --llm")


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
