"""A small rewriter and its helpers, put together as a pipeline."""

from dataclasses import dataclass, field

from fairseq_styletx.backends.small.judging import ClassifierJudge, rerank_scorers
from fairseq_styletx.backends.small.networks import Networks
from fairseq_styletx.backends.small.proposing import Beam
from fairseq_styletx.backends.small.teaching import TaughtRanker
from fairseq_styletx.backends.small.tokens import Tokens
from fairseq_styletx.data.sentence import token_ids
from fairseq_styletx.data.tokenizer import Tokenizer
from fairseq_styletx.errors import InputError
from fairseq_styletx.generation.decoding import Decoding
from fairseq_styletx.generation.generator import Generator
from fairseq_styletx.rewriting.backend import Wishes
from fairseq_styletx.rewriting.explanation import ExplainedLine, ExplainedWord
from fairseq_styletx.rewriting.pipeline import Pipeline
from fairseq_styletx.rewriting.protocols import LOG_PROB, Ranker
from fairseq_styletx.rewriting.reranking import Reranker, Step
from fairseq_styletx.scoring.relevance import word_relevance
from fairseq_styletx.scoring.terms import Fluency

RERANK_BEAM = 16


@dataclass(frozen=True)
class SmallBackend:
    """Without a tokenizer, texts must come tokenised as the corpus was."""

    networks: Networks
    tokenizer: Tokenizer | None = None
    decoding: Decoding = field(default_factory=Decoding)

    @property
    def styles(self) -> list[str]:
        return self.networks.corpus.styles

    @property
    def is_slow(self) -> bool:
        return bool(self.networks.options.teacher) and self.networks.rewriter.device.type == "cpu"

    @property
    def tokens(self) -> Tokens:
        networks = self.networks
        opposition = networks.opposition if networks.options.classifier else None
        return Tokens(networks.corpus.vocabulary, self.styles, self.tokenizer, opposition)

    @property
    def trust(self) -> float:
        """The weight of the rewriter's own log-probability."""
        options = self.networks.options
        return options.teacher_trust if options.teacher else 1.0

    def prepare(self) -> None:
        pass

    def pipeline(self, wishes: Wishes) -> Pipeline:
        networks, options, tokens = self.networks, self.networks.options, self.tokens
        if options.teacher and not wishes.rerank:
            raise InputError("a teacher reranks, which needs a classifier and no --no-rerank")
        width = wishes.beam or max(wishes.nbest, RERANK_BEAM if wishes.rerank else 1)
        generator = Generator(
            networks.rewriter, width, options.shortlist_size, options.merge_after, self.decoding
        )
        steering = options.rerank_steering if wishes.rerank else 0.0
        beam = Beam(generator, tokens, steering, offers_source=wishes.rerank)
        has_relevance = wishes.relevance and networks.rewriter.predicts_relevance
        return Pipeline(
            self._ranker(beam, wishes),
            ClassifierJudge(networks.classifier, tokens) if options.classifier else None,
            wishes.source,
            wishes.keep,
            wishes.nbest,
            enabled=wishes.strength > 0,
            least_opposition=options.least_opposition,
            relevance=beam.relevance if has_relevance else None,
            length=tokens.length,
            understands=tokens.understands,
            unreadable=tokens.unreadable,
        )

    def _ranker(self, beam: Beam, wishes: Wishes) -> Ranker:
        networks, options = self.networks, self.networks.options
        if not wishes.rerank:
            return Reranker([beam], [Step(beam.log_probs)], {LOG_PROB: 1.0})
        fluency = None
        if options.language_model:
            fluency = Fluency(
                networks.language_model, options.fluency_words, options.rerank_allowance
            )
        scorers = rerank_scorers(options, wishes.push, networks.opposition, fluency, beam.tokens)
        share = options.finalists
        finalists = max(round(share * beam.generator.beam), wishes.nbest) if share else 0
        steps = [
            Step(scorers.quick),
            Step(beam.log_probs, finalists),
            Step(scorers.costly, finalists),
        ]
        reranker = Reranker([beam], steps, scorers.weights | {LOG_PROB: self.trust})
        if options.teacher:
            return TaughtRanker.over(reranker, beam, scorers, networks, wishes.nbest)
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
