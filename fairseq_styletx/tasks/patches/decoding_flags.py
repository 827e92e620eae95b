"""fairseq's flags for lengths, repeats and sampling, as a small model's search takes them."""

import math

from fairseq.dataclass.configs import GenerationConfig

from fairseq_styletx.errors import InputError
from fairseq_styletx.rewriters.small.generation.decoding import Decoding, Sampling
from fairseq_styletx.tasks.patches.command_flags import given_options

# Far beyond any sentence that a model is given. Search would otherwise run for as long as asked.
LONGEST = 1000
_LIMITS = ("max_len_a", "max_len_b")
_SAMPLING = ("temperature", "sampling_topk", "sampling_topp")
# What each number must be, and the test of it.
_RANGES = {
    "max_len_a": (f"from 0 to {LONGEST}", lambda value: 0 <= value <= LONGEST),
    "max_len_b": ("0 or more", lambda value: value >= 0),
    "min_len": (f"from 0 to {LONGEST}", lambda value: 0 <= value <= LONGEST),
    "no_repeat_ngram_size": (f"from 0 to {LONGEST}", lambda value: 0 <= value <= LONGEST),
    "temperature": ("a number above 0", lambda value: 0 < value < math.inf),
    "sampling_topk": ("1 or more", lambda value: value >= 1),
    "sampling_topp": ("above 0 and at most 1", lambda value: 0 < value <= 1),
}
HONOURED = {*_RANGES, "match_source_len", "sampling"}


def _check(search: GenerationConfig) -> None:
    for name, flag in given_options(search).items():
        if name in _RANGES and not _RANGES[name][1](value := getattr(search, name)):
            raise InputError(f"{flag} is {value}; give {_RANGES[name][0]}")
        if name in _SAMPLING and not search.sampling:
            raise InputError(f"{flag} acts only on sampling; add --sampling, or leave it out")
        if name in (*_LIMITS, "min_len") and search.match_source_len:
            raise InputError(f"{flag} contradicts --match-source-len; leave one out")
    if not search.max_len_a and search.max_len_b < (least := max(search.min_len, 1)):
        raise InputError(f"--max-len-b is {search.max_len_b}; give at least --min-len, {least}")


def decoding_of(search: GenerationConfig) -> Decoding:
    """Our limit on length holds unless one is given: fairseq's 200 tokens leave room to ramble."""
    _check(search)
    decoding = Decoding(
        least_length=max(search.min_len, 1),
        keeps_length=search.match_source_len,
        no_repeat=search.no_repeat_ngram_size,
    )
    if given_options(search).keys() & _LIMITS:
        decoding = decoding._replace(length_ratio=search.max_len_a, length_margin=search.max_len_b)
    if search.sampling:
        top_p = search.sampling_topp if search.sampling_topp > 0 else 1.0
        sampling = Sampling(search.temperature, max(search.sampling_topk, 0), top_p)
        decoding = decoding._replace(sampling=sampling)
    return decoding
