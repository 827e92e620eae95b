"""A proposer and a scorer that need no model."""

import re
from itertools import product

from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.reranking import Reranker, Step

SWAPS = {"cold": ["warm", "piping hot"], "rude": ["kind"], "slow": ["quick"]}
WORTH = {"warm": 1, "hot": 2, "kind": 2, "quick": 1}


def swap_words(requests):
    """Every way to swap some of a text's words."""
    proposals = []
    for request in requests:
        choices = ([part, *SWAPS.get(part, [])] for part in re.split(r"(\W+)", request.text))
        proposals.append(["".join(parts) for parts in product(*choices)])
    return proposals


def count_words(attempts):
    texts = [re.findall(r"\w+", candidate.text) for _, candidate in attempts]
    return {
        "cheer": [sum(WORTH.get(word, 0) for word in words) for words in texts],
        "length": [len(words) for words in texts],
    }


def swapping_pipeline(weights, **options):
    return Pipeline(
        Reranker([swap_words], [Step(count_words)], weights), options=RewriteOptions(**options)
    )
