"""Guessing a rewrite's next tokens from its source.

A step reads every weight, so a few more tokens in it cost little. Where a guess holds, the next
step is spared. No result depends on a guess.
"""

from collections.abc import Sequence

# The most of a rewrite's last tokens that are looked for in the source.
LONGEST_MATCH = 4


def draft(source: Sequence[int], written: Sequence[int], most: int) -> Sequence[int]:
    """What follows the place where the source is most like the end of `written`."""
    if not written:
        return source[: most // 2]

    def matching(end: int) -> int:
        pairs = zip(source[:end][::-1], written[: -LONGEST_MATCH - 1 : -1], strict=False)
        return next(
            (n for n, (a, b) in enumerate(pairs) if a != b), min(end, len(written), LONGEST_MATCH)
        )

    end = max(range(len(source) + 1), key=lambda end: (matching(end), -abs(end - len(written))))
    # The longer the match, the further it is trusted.
    return source[end : end + min(most, 3 * matching(end))]
