"""The keys and values of a prompt's unchanging part. Reading one takes as long as ten texts."""

import hashlib
import sys
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from fairseq_styletx.rewriters.pretrained.onnx.tree import Tree

# Each of a ready style's takes about 200 MB in memory, and half that on disk.
IN_MEMORY, ON_DISK = 1, 24
TOKENS_AT_ONCE = 64
# A shorter one is read in a moment.
ANNOUNCED_TOKENS = 300


class PrefixCache:
    """`new_tree` takes the prefix so far. They are kept in `folder`, for its owner's eyes only."""

    def __init__(self, new_tree: Callable[[np.ndarray | None], Tree], folder: Path) -> None:
        self._new_tree, self._folder = new_tree, folder
        self._recent: OrderedDict[str, np.ndarray] = OrderedDict()
        self._lock = threading.Lock()

    def __getitem__(self, tokens: Sequence[int]) -> np.ndarray:
        key = hashlib.sha256(np.array(tokens, np.int64).tobytes()).hexdigest()[:20]
        with self._lock:
            if key not in self._recent:
                if len(self._recent) >= IN_MEMORY:
                    self._recent.popitem(last=False)
                path = self._folder / f"{key}.safetensors"
                self._recent[key] = self._stored(path, tokens).astype(np.float32)
            self._recent.move_to_end(key)
            return self._recent[key]

    def _stored(self, path: Path, tokens: Sequence[int]) -> np.ndarray:
        with suppress(OSError, SafetensorError, KeyError):
            found = load_file(path)
            if np.array_equal(found["digest"], _digest(found["prefix"])):
                with suppress(OSError):
                    path.touch()
                return found["prefix"]
        prefix = self._read(tokens).astype(np.float16)
        # Where it cannot be kept, it is read again next time. So is one that is half written.
        with suppress(OSError, SafetensorError):
            self._folder.mkdir(mode=0o700, exist_ok=True)
            save_file({"prefix": prefix, "digest": _digest(prefix)}, path)
            for old in sorted(self._folder.iterdir(), key=lambda p: -p.stat().st_mtime)[ON_DISK:]:
                old.unlink()
        return prefix

    def _read(self, tokens: Sequence[int]) -> np.ndarray:
        if len(tokens) > ANNOUNCED_TOKENS:
            print("Reading the style's examples, once.", file=sys.stderr)
        prefix = None
        for first in range(0, len(tokens), TOKENS_AT_ONCE):
            prefix = self._new_tree(prefix).prefix_with(tokens[first : first + TOKENS_AT_ONCE])
        assert prefix is not None
        return prefix


def _digest(prefix: np.ndarray) -> np.ndarray:
    return np.frombuffer(hashlib.sha256(prefix.data).digest(), np.uint8)
