"""A small rewriter and its helpers, put together as a pipeline."""

from dataclasses import dataclass, field
from functools import cached_property

from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.explanation import ExplainedLine, ExplainedWord
from fairseq_styletx.pipeline.options import RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import LOG_PROB, Ranker
from fairseq_styletx.pipeline.reranking import Reranker, Step
from fairseq_styletx.rewriters.small.generation.decoding import Decoding
from fairseq_styletx.rewriters.small.generation.generator import Generator
from fairseq_styletx.rewriters.small.judging import ClassifierJudge, rerank_scorers
from fairseq_styletx.rewriters.small.networks import Networks
from fairseq_styletx.rewriters.small.proposing import Beam
from fairseq_styletx.rewriters.small.reading import DictionaryReader
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.rewriters.small.scoring.terms import Fluency
from fairseq_styletx.rewriters.small.teacher.ranker import TaughtRanker
from fairseq_styletx.rewriters.small.tokens import Tokens
from fairseq_styletx.storage.style import Style, named_style

RERANK_BEAM = 16


@dataclass(frozen=True)
class SmallRewriter:
    """Without a tokenizer, texts must come tokenised as the corpus was."""

    networks: Networks
    tokenizer: Tokenizer | None = None
    decoding: Decoding = field(default_factory=Decoding)

    @property
    def styles(self) -> list[str]:
        return self.networks.corpus.styles

    @property
    def takes_any_style(self) -> bool:
        return False

    @property
    def is_slow(self) -> bool:
        return bool(self.networks.options.teacher) and self.networks.rewriter.device.type == "cpu"

    @cached_property
    def tokens(self) -> Tokens:
        networks = self.networks
        opposition = networks.opposition if networks.options.classifier else None
        return Tokens(networks.corpus.vocabulary, self.styles, self.tokenizer, opposition)

    @property
    def trust(self) -> float:
        """The weight of the rewriter's own log-probability."""
        stored = self.networks.options
        return stored.teacher_trust if stored.teacher else 1.0

    def prepare(self) -> None:
        pass

    def goal(self, style: str) -> Style:
        return named_style(style)

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        networks, stored, tokens = self.networks, self.networks.options, self.tokens
        if stored.teacher and not options.rerank:
            raise InputError("a teacher reranks, which needs a classifier and no --no-rerank")
        width = options.beam or max(options.nbest, RERANK_BEAM if options.rerank else 1)
        generator = Generator(
            networks.rewriter, width, stored.shortlist_size, stored.merge_after, self.decoding
        )
        steering = stored.rerank_steering if options.rerank else 0.0
        beam = Beam(generator, tokens, steering, offers_source=options.rerank)
        has_relevance = options.relevance and networks.rewriter.predicts_relevance
        judge = None
        if stored.classifier:
            judge = ClassifierJudge(networks.classifier, tokens, stored.least_opposition)
        return Pipeline(
            self._ranker(beam, options),
            judge,
            options,
            DictionaryReader(tokens=tokens),
            beam.relevance if has_relevance else None,
            judges_rewrites=True,
        )

    def _ranker(self, beam: Beam, options: RewriteOptions) -> Ranker:
        networks, stored = self.networks, self.networks.options
        if not options.rerank:
            return Reranker([beam], [Step(beam.log_probs)], {LOG_PROB: 1.0})
        fluency = None
        if stored.language_model:
            fluency = Fluency(
                networks.language_model, stored.fluency_words, stored.rerank_allowance
            )
        scorers = rerank_scorers(stored, options.push, networks.opposition, fluency, beam.tokens)
        share = stored.finalists
        finalists = max(round(share * beam.generator.beam), options.nbest) if share else 0
        steps = [
            Step(scorers.quick),
            Step(beam.log_probs, finalists),
            Step(scorers.costly, finalists),
        ]
        reranker = Reranker([beam], steps, scorers.weights | {LOG_PROB: self.trust})
        if stored.teacher:
            return TaughtRanker.over(reranker, beam, scorers, networks, options.nbest)
        return reranker

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        classifier, tokens = self.networks.classifier, self.tokens
        [sentence] = tokens.vocabulary.parse([text], self.tokenizer)
        words = tokens.seen_words(sentence.ids)
        [probabilities] = classifier.log_probs([token_ids(words)]).exp()
        number = int(probabilities.argmax()) if style is None else self.styles.index(style)
        [relevance] = word_relevance(classifier, [words], [number])
        explained = [
            ExplainedWord(word.text, word.start, round(value, 2))
            for word, value in zip(sentence.words, relevance.tolist(), strict=True)
        ]
        probability = round(float(probabilities[number]), 3)
        return ExplainedLine(text, self.styles[number], probability, explained)
