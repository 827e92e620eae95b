"""Converted networks, kept beside Hugging Face's downloads. Each is there whole or not at all."""

import hashlib
import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fairseq_styletx.rewriters.pretrained.onnx.layout import FORMAT_VERSION
from fairseq_styletx.storage import cache, hub
from fairseq_styletx.storage.adapter import damaged_weights

# A smaller model is converted in a moment.
ANNOUNCED_BYTES = 50_000_000


def _fingerprint(name: str, revision: str, adapter: Path | None, rank: int) -> str:
    """A model in a folder has no revision, so its files' sizes and times stand for one."""
    files = sorted(Path(name).glob("*.*")) if Path(name).is_dir() else []
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    digest = hashlib.sha256(repr((name, revision, rank, stamps)).encode())
    try:
        digest.update(adapter.read_bytes() if adapter else b"")
    except OSError:
        raise damaged_weights(adapter) from None
    return digest.hexdigest()[:20]


def _folder(name: str, revision: str, adapter: Path | None = None, rank: int = 0) -> Path:
    return hub.cache_folder() / f"v{FORMAT_VERSION}-{_fingerprint(name, revision, adapter, rank)}"


def is_converted(name: str, revision: str) -> bool:
    return _folder(name, revision).exists()


def converted_language_model(name: str, revision: str) -> Path:
    return _converted(name, revision, None, 0, is_classifier=False)


def converted_classifier(
    name: str, revision: str = "", adapter: Path | None = None, rank: int = 0
) -> Path:
    return _converted(name, revision, adapter, rank, is_classifier=True)


def _converted(
    name: str, revision: str, adapter: Path | None, rank: int, is_classifier: bool
) -> Path:
    folder = _folder(name, revision, adapter, rank)
    if folder.exists():
        with suppress(OSError):  # The cache may be read-only.
            os.utime(folder)
        return folder
    with suppress(OSError):  # Another process may be removing them too.
        for entry in cache.out_of_date(cache.entries(), FORMAT_VERSION):
            entry.remove()
    from fairseq_styletx.rewriters.pretrained.onnx.conversion import convert
    from fairseq_styletx.rewriters.pretrained.onnx.lora import Lora

    source, partial = hub.local_folder(name, revision), folder.with_suffix(".partial")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if folder.exists():
            return folder
        if sum(path.stat().st_size for path in source.glob("*.safetensors")) > ANNOUNCED_BYTES:
            print(f"Converting {name} for the engine, once.", file=sys.stderr)
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir()
        try:
            convert(name, source, partial, Lora(name, adapter, rank) if is_classifier else None)
            for path in partial.iterdir():
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
    return folder
