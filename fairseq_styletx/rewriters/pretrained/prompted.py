"""An instruction-tuned backbone that is shown a style's examples, put together as a pipeline."""

import math
import threading
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from fairseq_styletx.data.prompts import Encoded
from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Request, StyleVerdict
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.rewriters.check.check import LearntCheck
from fairseq_styletx.rewriters.pretrained.attempts import Attempts
from fairseq_styletx.rewriters.pretrained.judging import StyleScores, explained, word_keeping
from fairseq_styletx.rewriters.pretrained.network import Network
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.style import FOLDER, SUFFIX, Style
from fairseq_styletx.text.passages import PASSAGE_WORDS

# From no strength to full strength, the cost of changing a token falls by this much.
STRENGTH_RANGE = 6.0
CPU_CHUNK, GPU_CHUNK = 24, 128


def _with_verdicts(attempts: Attempts, requests: Sequence[Request]) -> list[list[Candidate]]:
    """A text that the model leaves alone at its first attempt has the style already."""
    return [
        [Candidate(t, verdict=StyleVerdict(r.style, None) if t == r.text else None) for t in texts]
        for r, texts in zip(requests, attempts(requests), strict=True)
    ]


class PromptedRewriter:
    """The backbone is loaded when it is first needed, so checking a rewrite does without it."""

    def __init__(
        self, folder: Path, load: Callable[[], Network], check: LearntCheck, on_cpu: bool
    ) -> None:
        self._settings, self._load, self._check = AdapterSettings.load(folder), load, check
        self.styles, self.is_slow = self._settings.styles, on_cpu
        self._goals = {
            name: Style.load(folder / FOLDER / f"{name}{SUFFIX}") for name in self.styles
        }
        self._network: Network | None = None
        self._lock = threading.Lock()

    def _loaded(self) -> Network:
        with self._lock:
            self._network = self._network or self._load()
            return self._network

    def prepare(self) -> None:
        self._loaded()

    def goal(self, style: str) -> Style:
        return self._goals[style]

    def _reading(self, goal: Style) -> Network:
        network = self._loaded()
        return network.for_one_thread(
            network.prompts.prefix(goal.instruction, goal.pairs, goal.name)
        )

    def _prompt(self, request: Request) -> list[int]:
        """The passages before it are earlier turns of the chat."""
        prompts, name = self._loaded().prompts, request.goal.name
        earlier = [pair for pair in request.context if pair[1]]
        return [*prompts.turns(earlier, name), *prompts.turn(request.text, name)]

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        """The check is its only judge, so it ranks the attempts even if none is to be held back."""
        goal = options.goal
        assert goal
        closeness = goal.closeness + STRENGTH_RANGE * (DEFAULT_STRENGTH - options.strength)
        attempts = Attempts(
            cache(partial(self._reading, goal)), self._prompt, closeness * options.rerank
        )
        reader = Reader(PASSAGE_WORDS, CPU_CHUNK if self.is_slow else GPU_CHUNK, takes_turns=True)
        first = Reranker([partial(_with_verdicts, attempts)], [], {})
        pipeline = Pipeline(first, None, options, reader)
        if not (options.check or options.rerank):
            return pipeline
        return pipeline.checked(self._check, attempts.revisers(options.nbest))

    def _scores(self, text: str, goal: Style) -> StyleScores:
        """The text has the style as surely as the model would keep the word that it likes least."""
        network = self._reading(goal)
        prompts = network.prompts
        turn, copy = prompts.turn(text, goal.name), [*prompts.tokens(text), prompts.end]
        [scored] = network.read([Encoded([*turn, *copy], len(turn), len(turn) + len(copy))])
        words, keeping = word_keeping(prompts, text, scored.log_probs)
        least = float(keeping.min(initial=-1e-6))
        return StyleScores(least - math.log(-math.expm1(least)), words, keeping)

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        opposites, known = self._settings.opposites, style or target
        names = dict.fromkeys([known, opposites.get(known, known)]) if known else self.styles
        scores = {name: self._scores(text, self._goals[name]) for name in names}
        return explained(text, scores, style, opposites)
