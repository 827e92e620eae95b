"""A Hugging Face model's own files: its settings and its weights."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import safe_open

from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError


class HubWeights:
    def __init__(self, name: str, folder: Path) -> None:
        self.name, self.folder = name, folder
        self.config = self.settings("config.json")
        self._files: dict[str, Path] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            with safe_open(path, "numpy") as file:
                self._files |= dict.fromkeys(file.keys(), path)

    def settings(self, file_name: str) -> dict[str, Any]:
        return json.loads((self.folder / file_name).read_bytes())

    def require(self, **wanted: object) -> None:
        """A setting that is left out is taken to be as wanted."""
        for key, value in wanted.items():
            if self.config.get(key, value) != value:
                raise UnsupportedError(
                    f"the engine cannot run {self.name}, whose {key} is {self.config[key]!r}"
                )

    def __iter__(self) -> Iterator[str]:
        return iter(self._files)

    def __contains__(self, key: str) -> bool:
        return key in self._files

    def __getitem__(self, key: str) -> np.ndarray:
        with safe_open(self._files[key], "numpy") as file:
            return file.get_tensor(key).astype(np.float32)
