"""What a user may ask of search: bounds on length, no repeats, and sampling."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_styletx.data.vocabulary import PAD, UNK


class Sampling(NamedTuple):
    """Draw from the `top_k` likeliest (0: all), and of those the fewest that hold `top_p`."""

    temperature: float = 1.0
    top_k: int = 0
    top_p: float = 1.0

    def draw(self, scores: Tensor) -> Tensor:
        """A column for each row of unnormalised log-probabilities."""
        scores, columns = scores.sort(descending=True, stable=True)
        scores = (scores - scores[:, :1]) / self.temperature
        if self.top_k:
            scores = scores[:, : self.top_k]
        if self.top_p < 1:
            shares = scores.softmax(1)
            scores = scores.masked_fill(shares.cumsum(1) - shares >= self.top_p, -math.inf)
        # Gumbel's trick, since `multinomial` fails on a row in which all is forbidden.
        noise = torch.empty_like(scores).exponential_().clamp_(min=torch.finfo().tiny).log()
        return columns.gather(1, (scores - noise).argmax(1, keepdim=True)).squeeze(1)


class Decoding(NamedTuple):
    """An output may have `length_ratio` tokens for each of the source's, and `length_margin` more.

    It has no run of `no_repeat` tokens twice (0: it may have).
    """

    length_ratio: float = 1.5
    length_margin: int = 4
    least_length: int = 1
    keeps_length: bool = False
    no_repeat: int = 0
    sampling: Sampling | None = None

    def bounds(self, source_length: int) -> tuple[int, int]:
        """The fewest and the most tokens of an output."""
        if self.keeps_length:
            return source_length, source_length
        most = int(source_length * self.length_ratio + self.length_margin)
        return self.least_length, max(self.least_length, most)

    def allows(self, source: Sequence[int], output: Sequence[int]) -> bool:
        """Whether an output that was changed after search is still what the user asked for."""
        if self == Decoding():
            return True
        least, most = self.bounds(len(source))
        runs = list(zip(*(output[start:] for start in range(self.no_repeat)), strict=False))
        known = [run for run in runs if UNK not in run]
        return least <= len(output) <= most and len(set(known)) == len(known)

    def repeats(self, written: Tensor) -> Tensor:
        """The tokens that may not follow each row of (rows, length) tokens, padded.

        Unknown words all look alike here, so a run with one counts as new.
        """
        if written.size(1) < self.no_repeat:
            return written[:, :0]
        runs = written.unfold(1, self.no_repeat, 1)
        is_begun = (runs[:, :, :-1] == runs[:, -1:, 1:]).all(2) & (runs != UNK).all(2)
        return runs[:, :, -1].masked_fill(~is_begun, PAD)
