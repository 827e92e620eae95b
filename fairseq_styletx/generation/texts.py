"""Rewriting typed texts sentence by sentence, and describing what came of each."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_styletx.data.edits import apply_edits
from fairseq_styletx.data.segmentation import sentence_spans
from fairseq_styletx.data.sentence import MAX_WORDS, Sentence, word_starts
from fairseq_styletx.data.splicing import Splicer
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.generation.pipeline import Outcome, Pipeline
from fairseq_styletx.generation.results import Result, Rewrite, SentenceResult

logger = logging.getLogger(__name__)

# Bounds the candidates held at once.
SENTENCES_PER_CHUNK = 1000


@dataclass(frozen=True)
class TextRewriter:
    """Rewrites into style number `target` of `styles`. `own_style` is detected if not given."""

    pipeline: Pipeline
    styles: Sequence[str]
    target: int
    own_style: int | None = None
    nbest: int = 1
    with_relevance: bool = False
    # Within a paragraph, a sentence with no word this far against the style is left alone.
    least_opposition: float = 0.0

    def rewrite(self, texts: Sequence[str], tokenizer: Tokenizer) -> list[Result]:
        spans = [(n, *span) for n, text in enumerate(texts) for span in sentence_spans(text)]
        described: list[list[SentenceResult]] = [[] for _ in texts]
        lengths = Counter(owner for owner, _, _ in spans)
        for first in range(0, len(spans), SENTENCES_PER_CHUNK):
            chunk = spans[first : first + SENTENCES_PER_CHUNK]
            sentences = self.pipeline.vocabulary.parse(
                (texts[owner][start:end] for owner, start, end in chunk), tokenizer
            )
            starts = [start for _, start, _ in chunk]
            least = [self.least_opposition * (lengths[owner] > 1) for owner, _, _ in chunk]
            results = self.describe(sentences, self.run(sentences, least), starts)
            for (owner, _, _), result in zip(chunk, results, strict=True):
                described[owner].append(result)
        return list(map(Result.of, texts, described))

    def run(self, sentences: Sequence[Sentence], least: Sequence[float] = ()) -> list[Outcome]:
        for sentence in sentences:
            if (length := len(sentence.words)) > MAX_WORDS:
                logger.warning(
                    f"a sentence of {length} words was left unchanged, as the limit is "
                    f"{MAX_WORDS}: {sentence.text[:30]!r}..."
                )
        return self.pipeline.run(sentences, [self.target] * len(sentences), self.own_style, least)

    def describe(
        self, sentences: Sequence[Sentence], outcomes: Sequence[Outcome], starts: Sequence[int]
    ) -> list[SentenceResult]:
        vocabulary = self.pipeline.vocabulary
        shown = {
            (index, rank): ranked.hypothesis.tokens
            for index, outcome in enumerate(outcomes)
            for rank, ranked in enumerate(outcome.ranking[: self.nbest])
            if outcome.status != "skipped"
        }
        sources = {index: sentences[index].ids for index, _ in shown}
        detected, probability = {}, {}
        verdicts = self.pipeline.style_probabilities([*sources.values(), *shown.values()])
        if verdicts is not None:
            detected = {i: self.styles[v.argmax()] for i, v in zip(sources, verdicts, strict=False)}
            reached = verdicts[len(sources) :, self.target].astype(float).round(3).tolist()
            probability = dict(zip(shown, reached, strict=True))
        relevance = self._relevance(sources, shown)

        results = []
        for index, (sentence, outcome) in enumerate(zip(sentences, outcomes, strict=True)):
            rewrites = []
            for rank, (hypothesis, score) in enumerate(outcome.ranking[: self.nbest]):
                edits = Splicer(sentence, vocabulary).edits(vocabulary.group(hypothesis.tokens))
                text, key = apply_edits(sentence.text, edits), (index, rank)
                rewrites.append(
                    Rewrite(text, round(score, 3), probability.get(key), edits, relevance.get(key))
                )
            style = detected.get(index)
            results.append(
                SentenceResult(sentence.text, starts[index], style, outcome.status, rewrites)
            )
        return results

    def _relevance(
        self, sources: dict[int, list[int]], shown: dict[tuple[int, int], list[int]]
    ) -> dict[tuple[int, int], list[float]]:
        """What the model predicts as it begins each word of each rewrite."""
        generator = self.pipeline.generator
        if not (self.with_relevance and generator.model.predicts_relevance):
            return {}
        forced = generator.force(
            [sources[index] for index, _ in shown], list(shown.values()), [self.target] * len(shown)
        )
        relevance = {}
        for (key, tokens), (_, values) in zip(shown.items(), forced, strict=True):
            starts = word_starts(self.pipeline.vocabulary.group(tokens))
            relevance[key] = [round(values[start], 3) for start in starts] if values else []
        return relevance
