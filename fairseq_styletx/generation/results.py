"""What a user is told about each sentence."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict, dataclass

from fairseq_styletx.data.sentence import MAX_WORDS, Sentence
from fairseq_styletx.generation.pipeline import Outcome, Pipeline, Status

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Rewrite:
    """`relevance` is the model's prediction for each word, if it makes one and was asked."""

    text: str
    score: float
    relevance: list[float] | None = None


@dataclass(frozen=True)
class Result:
    source: str
    status: Status
    rewrites: list[Rewrite]

    @property
    def text(self) -> str:
        return self.rewrites[0].text

    def as_json(self, **extra: object) -> str:
        fields = asdict(self, dict_factory=lambda items: {k: v for k, v in items if v is not None})
        return json.dumps({**extra, **fields}, ensure_ascii=False)


def describe(
    pipeline: Pipeline,
    sentences: Sequence[Sentence],
    outcomes: Sequence[Outcome],
    style: int,
    nbest: int,
    with_relevance: bool,
) -> list[Result]:
    relevance: dict[tuple[int, int], list[float]] = {}
    if with_relevance and pipeline.generator.model.predicts_relevance:
        shown = [
            (index, rank)
            for index, outcome in enumerate(outcomes)
            for rank in range(min(nbest, len(outcome.ranking)))
            if 0 < len(sentences[index].words) <= MAX_WORDS
        ]
        forced = pipeline.generator.force(
            [sentences[index].ids for index, _ in shown],
            [outcomes[index].ranking[rank].hypothesis.tokens for index, rank in shown],
            [style] * len(shown),
        )
        for key, (_, values) in zip(shown, forced, strict=True):
            if values is not None:
                relevance[key] = [round(value, 3) for value in values]

    results = []
    for index, (sentence, outcome) in enumerate(zip(sentences, outcomes, strict=True)):
        if (length := len(sentence.words)) > MAX_WORDS:
            logger.warning(f"a line of {length} words was left unchanged; the limit is {MAX_WORDS}")
        rewrites = [
            Rewrite(
                sentence.rewritten(pipeline.vocabulary.spell(hypothesis.tokens)),
                round(score, 3),
                relevance.get((index, rank)),
            )
            for rank, (hypothesis, score) in enumerate(outcome.ranking[:nbest])
        ]
        results.append(Result(sentence.text, outcome.status, rewrites))
    return results
