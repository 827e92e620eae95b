"""A proposer and a scorer, in a pipeline."""

from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.reranking import Reranker, Step


def swap_cold(requests):
    return [[r.text.replace("cold", new) for new in ("piping hot", "warm")] for r in requests]


def length(attempts):
    return {"words": [len(candidate.text.split()) for _, candidate in attempts]}


ranker = Reranker([swap_cold], [Step(length)], weights={"words": -1})
pipeline = Pipeline(ranker, options=RewriteOptions(keep=["cold brew"]))
[result] = pipeline.rewrite(["The soup was cold. I had a cold brew."], "positive")
print(result, result.sentences[0].rewrites[0].features)
