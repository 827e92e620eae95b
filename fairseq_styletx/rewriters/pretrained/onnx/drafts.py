"""Guessing a rewrite's next tokens from its source, as a small tree of alternatives.

A step reads every weight, so a few more tokens in it cost little. Where a guess holds, the next
step is spared. No result depends on a guess.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairseq_styletx.rewriters.pretrained.copying import START

# The chance that the source's next token follows, by how many of the last tokens were copied.
GOES_ON = (0.0, 0.45, 0.6, 0.68, 0.75)
# That the next one or two are left out.
SKIPS = (0.05, 0.025)
# After new tokens, that the copy resumes where it stopped, one token later, and so on.
RESUMES = (0.08, 0.2, 0.12, 0.08, 0.05)
LONGEST_EDIT = 5
# A less likely guess costs more than it saves.
LEAST_CHANCE = 0.09

Tokens = tuple[int, ...]


def _place(source: Tokens, written: Tokens) -> tuple[int, int]:
    """Where the source is most like the end of `written`, and for how many tokens."""

    def matching(end: int) -> int:
        pairs = list(zip(source[:end][::-1], written[: -len(GOES_ON) : -1], strict=False))
        return next((n for n, (a, b) in enumerate(pairs) if a != b), len(pairs))

    ends = [end for end, token in enumerate(source, 1) if token == written[-1]]
    end = max(ends, key=lambda end: (matching(end), -abs(end - len(written))), default=0)
    return end, matching(end)


def _next_tokens(source: Tokens, written: Tokens) -> dict[int, float]:
    chances = defaultdict[int, float](float)
    for new in range(min(LONGEST_EDIT + 1, len(written))):
        end, matched = _place(source, written[: len(written) - new])
        if matched:
            own = RESUMES if new else (GOES_ON[matched], *SKIPS)
            for token, chance in zip(source[end:], own, strict=False):
                chances[token] += chance
            break
    return chances


def drafts(source: Sequence[int], written: Sequence[int], most: int) -> Iterator[Tokens]:
    """The likeliest continuations. Each is one token longer than an earlier one, or than none."""
    waiting: list[tuple[float, Tokens]] = []
    chance, draft = 1.0, Tokens()
    for _ in range(most):
        for token, own in _next_tokens((START, *source), (START, *written, *draft)).items():
            heapq.heappush(waiting, (-chance * own, (*draft, token)))
        if not waiting or -waiting[0][0] < LEAST_CHANCE:
            return
        cost, draft = heapq.heappop(waiting)
        chance = -cost
        yield draft
