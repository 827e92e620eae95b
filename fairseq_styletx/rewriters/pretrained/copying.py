"""Which of a rewrite's tokens are copied from its source.

The chance of changing a word is spread over many replacements, while that of keeping it falls on
one token. So the likeliest rewrite keeps words that the model would far rather change, unless the
log-probability of a copied token counts for more than that of a new one.
"""

from collections.abc import Sequence
from itertools import pairwise

START = -1


def source_pairs(source: Sequence[int]) -> set[tuple[int, int]]:
    """A token is a copy if it follows the same token as it does in the source."""
    return set(pairwise([START, *source]))


def copied(source: Sequence[int], rewrite: Sequence[int]) -> list[bool]:
    known = source_pairs(source)
    return [pair in known for pair in pairwise([START, *rewrite])]
