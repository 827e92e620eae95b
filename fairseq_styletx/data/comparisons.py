"""A source and its rewrite, as the learnt check reads them."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from fairseq_styletx.text.characters import encodable
from fairseq_styletx.text.edits import Span

# A check is trained on these words, so changing them needs a new format version.
OTHER_WORDING, OTHER_MEANING = "reworded", "opposite"
SOURCE, REWRITE = 0, 1
# For each token, it says whether that is part of a harm, and whether it is against the style.
HARM, AGAINST_STYLE = 0, 1


class Comparison(NamedTuple):
    """Each token's `sides` is SOURCE, REWRITE or -1, and its `spans` count from that text."""

    tokens: list[int]
    sides: np.ndarray
    spans: list[Span]
    by_meaning: bool


class Opinion(NamedTuple):
    """Log-probabilities of the verdicts; and two log-odds for each token."""

    verdicts: np.ndarray
    tokens: np.ndarray


class Comparisons:
    def __init__(self, tokenizer: Tokenizer, styles: Collection[str]) -> None:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        self._tokenizer, self._styles = tokenizer, styles

    def encode(self, source: str, rewrite: str, style: str, by_meaning: bool) -> Comparison:
        other = OTHER_MEANING if by_meaning else OTHER_WORDING
        tag = f"({style if style in self._styles else other}) "
        found = self._tokenizer.encode(tag + encodable(source), encodable(rewrite))
        sides, spans = [], []
        for side, (start, end) in zip(found.sequence_ids, found.offsets, strict=True):
            shift = len(tag) * (side == SOURCE)
            sides.append(-1 if side is None or end <= shift else side)
            spans.append((max(start - shift, 0), max(end - shift, 0)))
        return Comparison(found.ids, np.array(sides), spans, by_meaning)
