"""Weights rounded to bytes, as the engine runs them and as an adapter may be trained on them."""

import math
from typing import NamedTuple

import numpy as np

# An input is stored unsigned, with `INPUT_ZERO` for nought.
LARGEST, INPUT_ZERO = 127, 128
MIXED_TOGETHER = 32


def hadamard(size: int) -> np.ndarray:
    """Symmetric and its own inverse. `size` is a power of two."""
    matrix = np.ones((1, 1), np.float32)
    while len(matrix) < size:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]])
    return matrix / np.float32(math.sqrt(size))


def quantised(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and what to multiply each row of them by.

    Without VNNI, x86 adds the products of two neighbouring weights in 16 bits. So their sum must
    fit a byte too, or it would overflow.
    """
    neighbours = np.add.reduceat(weight, np.arange(0, weight.shape[1], 2), axis=1)
    largest = np.maximum(np.abs(weight).max(1), np.abs(neighbours).max(1))
    scales = np.maximum(largest, np.float32(1e-12)) / LARGEST
    return np.rint(weight / scales[:, None]).astype(np.int8), scales


class Rounded(NamedTuple):
    """A few of a language model's features are far larger than the rest, and would leave them no
    precision. Multiplying each group of inputs by `mixing`, as the weights have been, spreads those
    out (Ashkboos et al., 2024).
    """

    mixing: np.ndarray
    whole: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, weight: np.ndarray) -> "Rounded":
        """`weight` is (outputs, inputs)."""
        mixing = hadamard(math.gcd(weight.shape[1], MIXED_TOGETHER))
        mixed = weight.reshape(-1, len(mixing)) @ mixing
        return cls(mixing, *quantised(mixed.reshape(weight.shape)))
