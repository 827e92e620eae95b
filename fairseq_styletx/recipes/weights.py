"""How reranking departs from its defaults for each kind of corpus, in training and afterwards."""

from collections.abc import Mapping
from typing import NamedTuple

Options = Mapping[str, float]

SMALL_BELOW_WORDS = 400_000


def _rerank(**weights: float) -> dict[str, float]:
    return {f"rerank_{name}": value for name, value in weights.items()}


class Weights(NamedTuple):
    """Training's are the gentler: what wins a round is learnt, and compounds in the next."""

    training: Options
    rewriting: Options


_GENTLE = _rerank(style=12, edits=3, content=1.2, fluency=0.9, allowance=2)
MEANING = Weights(_GENTLE, {})
# A model that has seen little changes too little by itself.
SMALL_MEANING = Weights(_GENTLE, _rerank(style=48, temperature=2, steering=6))

# A dialect is spread over every sentence and many words, so each further edit still counts.
_SPREAD = _rerank(temperature=4, leftover=1, edits=1) | {"least_opposition": 0}
WORDING = Weights(
    _SPREAD | _rerank(style=40, content=0.7, fluency=1, allowance=2.5),
    _SPREAD | _rerank(style=36, content=0.25, fluency=1.5, allowance=2),
)
# A small corpus's classifier trusts chance words, which such pressure would stuff in everywhere.
SMALL_WORDING = Weights(
    _rerank(style=6, leftover=1), _rerank(style=8, leftover=1) | {"least_opposition": 0}
)

# A teacher adds to the weight of fluency, which would otherwise gain by dropping content.
WITH_TEACHER = {
    **_rerank(style=16, temperature=1, leftover=7, clauses=4, edits=4, content=2.4, repeats=1.5),
    **_rerank(fluency=1, allowance=2),
    "finalists": 0.5,
}
# Who trains with a teacher wants fluency, and gives up a little overlap with the source for it.
AFTER_TEACHER = {
    **_rerank(leftover=2, clauses=1, edits=8, content=1.5, fluency=3.5, allowance=4),
    "finalists": 0,
}


def choose_weights(are_dialects: bool, words: int) -> Weights:
    if words < SMALL_BELOW_WORDS:
        return SMALL_WORDING if are_dialects else SMALL_MEANING
    return WORDING if are_dialects else MEANING


def as_flags(options: Options) -> str:
    return " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in options.items())
