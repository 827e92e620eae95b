"""How reranking departs from its defaults for each kind of corpus, in training and afterwards."""

from collections.abc import Mapping
from typing import NamedTuple

from fairseq_styletx.training.job import Job

Options = Mapping[str, float]

SMALL_BELOW_WORDS = 400_000


def rerank_weights(**weights: float) -> dict[str, float]:
    return {f"rerank_{name}": value for name, value in weights.items()}


class Weights(NamedTuple):
    """Training's are the gentler: what wins a round is learnt, and compounds in the next."""

    training: Options
    rewriting: Options


_GENTLE = rerank_weights(style=12, edits=3, content=1.2, fluency=0.9, allowance=2)
MEANING = Weights(_GENTLE, {})
# A model that has seen little changes too little by itself.
SMALL_MEANING = Weights(_GENTLE, rerank_weights(style=48, temperature=2, steering=6))

# A dialect is spread over every sentence and many words, so each further edit still counts.
_SPREAD = rerank_weights(temperature=4, leftover=1, edits=1) | {"least_opposition": 0}
WORDING = Weights(
    _SPREAD | rerank_weights(style=40, content=0.7, fluency=1, allowance=2.5),
    _SPREAD | rerank_weights(style=36, content=0.25, fluency=1.5, allowance=2),
)
# A small corpus's classifier trusts chance words, which such pressure would stuff in everywhere.
SMALL_WORDING = Weights(
    rerank_weights(style=6, leftover=1),
    rerank_weights(style=8, leftover=1) | {"least_opposition": 0},
)


def choose_weights(job: Job) -> Weights:
    if job.words < SMALL_BELOW_WORDS:
        return SMALL_WORDING if job.are_dialects else SMALL_MEANING
    return WORDING if job.are_dialects else MEANING


def as_flags(options: Options) -> str:
    return " ".join(f"--{name.replace('_', '-')} {value:g}" for name, value in options.items())
