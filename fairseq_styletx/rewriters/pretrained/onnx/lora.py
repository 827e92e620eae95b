"""An adapter's weights, as the engine takes them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import ml_dtypes  # noqa: F401  (teaches numpy bfloat16)
import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.adapter import ALPHA_PER_RANK, damaged_weights


class Lora:
    """Without a `path` it has rank 0, and changes nothing. Each weight is taken once."""

    def __init__(
        self, backbone: str, path: Path | None = None, rank: int = 0, frozen_layers: int = 0
    ) -> None:
        self._backbone, self._path, self.rank = backbone, path, rank
        self._frozen = tuple(f"model.layers.{number}." for number in range(frozen_layers))
        try:
            self._left = load_file(path) if path else {}
        except (SafetensorError, OSError):
            raise damaged_weights(path) from None

    def __contains__(self, layer: str) -> bool:
        return f"base_model.model.{layer}.lora_A.weight" in self._left

    def take(self, key: str, shape: Sequence[int]) -> np.ndarray:
        if not all(shape):
            return np.zeros(shape, np.float32)
        if key not in self._left or self._left[key].shape != tuple(shape):
            raise self._misfit(key)
        return self._left.pop(key).astype(np.float32)

    def factors(self, layer: str, shape: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
        """What it adds to a weight of that shape is the product of the two."""
        (outputs, inputs), rank = shape, 0 if layer.startswith(self._frozen) else self.rank
        down = self.take(f"base_model.model.{layer}.lora_A.weight", (rank, inputs))
        up = self.take(f"base_model.model.{layer}.lora_B.weight", (outputs, rank))
        return ALPHA_PER_RANK * up, down

    def inputs(self, products: Sequence[Mapping[str, Sequence[int]]]) -> dict[str, np.ndarray]:
        """Of a language model's graph, which joins some layers into one product."""
        found = {}
        for number, layers in enumerate(products):
            ups, downs = zip(*(self.factors(*layer) for layer in layers.items()), strict=True)
            blocks = [[up.T * (up is own) for up in ups] for own in ups]
            found[f"down{number}"] = np.ascontiguousarray(np.concatenate(downs).T)
            found[f"up{number}"] = np.ascontiguousarray(np.block(blocks))
        self.check_used_up()
        return found

    def check_used_up(self) -> None:
        if self._left:
            raise self._misfit(min(self._left))

    def _misfit(self, key: str) -> DamagedModelError:
        return DamagedModelError(
            f"{self._path} does not fit {self._backbone}, at {key}; restore it"
        )
