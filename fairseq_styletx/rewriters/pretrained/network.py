"""What searching and judging ask of whichever library runs the pretrained rewriter."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from fairseq_styletx.data.prompts import Encoded, Prompts
from fairseq_styletx.storage.adapter import AdapterSettings


class Scored(NamedTuple):
    """Of each of a target's tokens and its end; and the log-odds that the target is usable."""

    log_probs: np.ndarray
    log_odds: float


class Choices(NamedTuple):
    """The likeliest next tokens; and the verdict, if the last token was the question's."""

    log_probs: list[tuple[int, float]]
    log_odds: float


class Decoder(Protocol):
    """Rows of tokens that grow by one at a time."""

    def choices(self) -> list[Choices]: ...

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        """The new rows are these old ones, each with its token added."""


class PairClassifier(Protocol):
    labels: Mapping[str, int]

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]: ...


class Network(Protocol):
    settings: AdapterSettings
    prompts: Prompts
    on_cpu: bool
    # How many passages to rewrite together.
    chunk_size: int

    def for_one_thread(self, prefix: Sequence[int] = ()) -> "Network":
        """The same weights, which may remember what they read.

        With a `prefix`, every text follows that, and is read by the backbone without its adapter.
        """

    def read(self, rows: Sequence[Encoded]) -> list[Scored]: ...

    def decoder(
        self, prompts: Sequence[list[int]], sources: Sequence[Sequence[int]], choices: int
    ) -> Decoder:
        """The `sources` are what the rows are likely to copy from."""
