"""A backbone with an adapter that rewrites and judges, put together as a pipeline."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import LOG_PROB, Candidate, Check, Ranker, Request
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker, Step
from fairseq_styletx.pipeline.retrying import Retry, RetryingRanker
from fairseq_styletx.rewriters.pretrained.attempts import Attempts
from fairseq_styletx.rewriters.pretrained.entailment import Entailment
from fairseq_styletx.rewriters.pretrained.judging import SelfJudge, explained
from fairseq_styletx.rewriters.pretrained.network import Network, PairClassifier
from fairseq_styletx.rewriters.pretrained.proposing import BeamProposer
from fairseq_styletx.rewriters.pretrained.steering import Steerer
from fairseq_styletx.storage.steering import Steering, load_steering
from fairseq_styletx.storage.style import Style, named_style
from fairseq_styletx.text.passages import PASSAGE_WORDS


class Breadth(NamedTuple):
    """The rewrites searched for; and how far below the best's log-probability one is given up."""

    beam: int
    margin: float


# The narrow search saves a fifth of the time, and mostly finds the same winner.
WIDE, NARROW = Breadth(6, 4.0), Breadth(4, 3.0)
# The best rewrites whose meaning is checked, and those read by themselves.
SEMIFINALISTS, FINALISTS = 3, 2
# A word is a leftover if the model is this likely to change it.
LEFTOVER = 0.5
WEIGHTS = {
    LOG_PROB: 0.2,
    "usable_log_odds": 0.7,
    "subject": 0.3,
    "edits": 0.02,
    "invented": 1.0,
    "dropped": 1.0,
    # As in search, where they are added to the log-probability.
    "marked": 0.2,
    "edit_cost": 0.2,
}
# Strength scales these. A flip must reach every opinion, while rewording risks the meaning.
MEANING_COPY_WEIGHT, WORDING_COPY_WEIGHT = 4.0, 2.0
STYLE_WEIGHTS = {"copied": 0.4, "style": 0.5, "leftover": 1.0}


def has_leftover(ranking: Sequence[Candidate]) -> bool:
    return bool(ranking) and ranking[0].features["leftover"] < -LEFTOVER


class PretrainedRewriter:
    takes_any_style = False

    def __init__(
        self,
        model: Network,
        load_classifier: Callable[[str], PairClassifier],
        breadth: Breadth = WIDE,
        check: Check | None = None,
    ) -> None:
        self.check = check
        self.model, self.breadth, settings = model, breadth, model.settings
        self.steering: Mapping[str, Steering] = {}
        self.entailment = None
        if settings.entailment_model:
            self.entailment = Entailment(
                settings.entailment_model, settings.meaning_styles, load_classifier
            )

    def steered_by(self, folder: Path) -> "PretrainedRewriter":
        self.steering = load_steering(folder)
        return self

    @property
    def styles(self) -> list[str]:
        return self.model.settings.styles

    @property
    def is_slow(self) -> bool:
        return self.model.on_cpu

    def prepare(self) -> None:
        if self.entailment and set(self.styles) - set(self.entailment.exempt):
            self.entailment.probabilities([("A first text.", "Another.")])

    def _judge(self) -> SelfJudge:
        """A marked word spoils a register wherever it stands, while an opinion may negate it."""
        of_meaning = self.model.settings.meaning_styles
        marked = {style: own for style, own in self.steering.items() if style not in of_meaning}
        return SelfJudge(self.model.for_one_thread(), Steerer(marked).objection)

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        judge = self._judge()
        reader = Reader(PASSAGE_WORDS, judge.model.chunk_size)
        relevance = judge.relevance if options.relevance else None
        pipeline = Pipeline(self._ranker(judge, options), judge, options, reader, relevance)
        if not (options.check and self.check):
            return pipeline
        prompt = judge.model.prompts.prompt
        attempts = Attempts(lambda: judge.model, lambda r: prompt(r.text, r.style), closeness=0)
        return pipeline.checked(self.check, attempts.revisers(options))

    def goal(self, style: str) -> Style:
        settings = self.model.settings
        changes = "meaning" if style in settings.meaning_styles else "wording"
        return replace(
            named_style(style), changes=changes, opposite=settings.opposites.get(style, "")
        )

    def _ranker(self, judge: SelfJudge, options: RewriteOptions) -> Ranker:
        margin = self.breadth.margin
        if not options.rerank:
            search = BeamProposer(judge, options.beam or options.nbest)
            return Reranker([search], [Step(judge.as_rewrites)], {LOG_PROB: 1.0})
        steerer = Steerer(self.steering, options.push)
        steps = [
            Step(judge.as_rewrites),
            *([Step(steerer)] if self.steering else []),
            *(
                [Step(self.entailment, max(SEMIFINALISTS, options.nbest))]
                if self.entailment
                else []
            ),
            Step(judge.by_themselves, max(FINALISTS, options.nbest), lazy=options.nbest == 1),
        ]
        weights = WEIGHTS | {name: options.push * weight for name, weight in STYLE_WEIGHTS.items()}
        # Below its default, strength also makes each edit dearer.
        weights["edits"] /= max(min(options.push, 1), 0.01) ** 2
        wants_choice = options.nbest > 1 or options.strength != DEFAULT_STRENGTH
        beam = options.beam or max(self.breadth.beam, options.nbest)
        copy_weights = {style: options.push * self._copy_weight(style) for style in self.styles}
        search = BeamProposer(
            judge, beam, math.inf if wants_choice else margin, copy_weights, steerer
        )
        retries = [
            Retry(lambda ranking: not ranking, BeamProposer(judge, 2 * beam)),
            Retry(
                has_leftover, BeamProposer(judge, 1, margin, copy_weights, steerer), from_best=True
            ),
        ]
        return RetryingRanker(Reranker([search], steps, weights), retries)

    def _copy_weight(self, style: str) -> float:
        is_of_meaning = style in self.model.settings.meaning_styles
        return MEANING_COPY_WEIGHT if is_of_meaning else WORDING_COPY_WEIGHT

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        opposites = self.model.settings.opposites
        known = style or target
        names = [*dict.fromkeys([known, opposites.get(known, known)])] if known else self.styles
        read = self._judge().of_sources([Request(text, name) for name in names])
        return explained(text, dict(zip(names, read, strict=True)), style, opposites)
