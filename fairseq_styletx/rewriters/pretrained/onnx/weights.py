"""A Hugging Face model's own files: its settings, and its weights with any adapter folded in."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.storage.adapter import ALPHA_PER_RANK, damaged_weights


class HubWeights:
    def __init__(self, name: str, folder: Path, adapter: Path | None = None) -> None:
        self.name, self.folder, self._adapter_path = name, folder, adapter
        self.config = self.settings("config.json")
        self._files: dict[str, Path] = {}
        for path in sorted(folder.glob("model*.safetensors")):
            with safe_open(path, "numpy") as file:
                self._files |= dict.fromkeys(file.keys(), path)
        try:
            self._adapter = load_file(adapter) if adapter else {}
        except (SafetensorError, OSError):
            raise damaged_weights(adapter) from None

    def settings(self, file_name: str) -> dict[str, Any]:
        return json.loads((self.folder / file_name).read_bytes())

    def require(self, **wanted: object) -> None:
        """A setting that is left out is taken to be as wanted."""
        for key, value in wanted.items():
            if self.config.get(key, value) != value:
                raise UnsupportedError(
                    f"the engine cannot run {self.name}, whose {key} is {self.config[key]!r}"
                )

    def __contains__(self, key: str) -> bool:
        return key in self._files

    def __getitem__(self, key: str) -> np.ndarray:
        with safe_open(self._files[key], "numpy") as file:
            return file.get_tensor(key).astype(np.float32)

    def adapted(self, layer: str, rank: int) -> np.ndarray:
        weight = self[f"{layer}.weight"]
        outputs, inputs = weight.shape
        down = self._of_adapter(f"base_model.model.{layer}.lora_A.weight", (rank, inputs))
        up = self._of_adapter(f"base_model.model.{layer}.lora_B.weight", (outputs, rank))
        return weight + (ALPHA_PER_RANK * up) @ down

    def _of_adapter(self, key: str, shape: tuple[int, int]) -> np.ndarray:
        if key not in self._adapter or self._adapter[key].shape != shape:
            raise self._misfit(key)
        return self._adapter.pop(key).astype(np.float32)

    def check_adapter_is_used_up(self) -> None:
        if self._adapter:
            raise self._misfit(min(self._adapter))

    def _misfit(self, key: str) -> DamagedModelError:
        return DamagedModelError(
            f"{self._adapter_path} does not fit {self.name}, at {key}; restore it"
        )
