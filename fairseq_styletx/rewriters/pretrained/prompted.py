"""An instruction-tuned backbone, put together as a pipeline.

It is shown a style's examples. If its adapter has learnt the style, that is tried first.
"""

import math
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path

from fairseq_styletx.data.prompts import Encoded
from fairseq_styletx.pipeline.explanation import ExplainedLine
from fairseq_styletx.pipeline.goals import described_style
from fairseq_styletx.pipeline.options import DEFAULT_STRENGTH, RewriteOptions
from fairseq_styletx.pipeline.pipeline import Pipeline
from fairseq_styletx.pipeline.protocols import Candidate, Request, StyleVerdict
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.pipeline.reranking import Reranker
from fairseq_styletx.rewriters.check.check import LearntCheck
from fairseq_styletx.rewriters.check.rules import FRAGMENT_WORDS
from fairseq_styletx.rewriters.pretrained.attempts import Attempts
from fairseq_styletx.rewriters.pretrained.few_shot import (
    few_shot,
    label_of,
    question,
    refuse_too_long,
)
from fairseq_styletx.rewriters.pretrained.judging import StyleScores, explained, word_keeping
from fairseq_styletx.rewriters.pretrained.network import Network
from fairseq_styletx.storage.adapter import AdapterSettings
from fairseq_styletx.storage.described import DescribedPrompt
from fairseq_styletx.storage.style import FOLDER, MOST_CHARACTERS, SUFFIX, Style
from fairseq_styletx.text.passages import PASSAGE_WORDS

# From no strength to full strength, the cost of changing a token falls by this much.
STRENGTH_RANGE = 6.0
# The least chance of a copy at which its text is said to have the style.
SURE_COPY = 0.35
# A rewrite in a learnt style must be likelier usable than not.
LEAST_LEARNT = 0.5
CPU_CHUNK, GPU_CHUNK = 24, 128
# Of those that are shown by samples.
STYLES_KEPT = 16
# The check learnt from English, and fails many good rewrites in the others. But the backbone makes
# many more mistakes in them, and the check finds most.
CHECKED_LANGUAGES = ("en", "de", "fr", "es")


def _is_meant(request: Request, copy: Candidate) -> bool:
    """An adapter also copies what it cannot mend, but less surely. Examples must show a copy."""
    if copy.log_probs:
        return math.exp(sum(copy.log_probs)) >= SURE_COPY
    return any(source == rewrite for source, rewrite in request.goal.pairs)


def _with_verdicts(
    attempts: Attempts, requests: Sequence[Request], shown: Attempts | None = None
) -> list[list[Candidate]]:
    """A text that the model means to leave alone has the style already.

    `shown` is the attempt with the examples, if no reviser is going to make it.
    """
    found = attempts(requests)
    for request, own in zip(requests, found, strict=True):
        if attempts.is_learnt and len(request.text.split()) <= FRAGMENT_WORDS:
            # It copies so few words surely, whatever their style. The examples will tell.
            is_copied = bool(own) and own[0].text == request.text
            own[:] = [c for c in own if c.text != request.text]
            if shown and is_copied:
                own[:] = _with_verdicts(shown, [request])[0] or own
        elif copies := [c for c in own if c.text == request.text and _is_meant(request, c)]:
            own[:] = [replace(copies[0], verdict=StyleVerdict(request.style, None))]
    return found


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
        self._general = DescribedPrompt.load(folder)
        self.takes_any_style = self._general is not None
        self._network: Network | None = None
        self._lock = threading.Lock()
        self._plain = lru_cache(STYLES_KEPT)(self._made_plain)

    def _loaded(self) -> Network:
        with self._lock:
            self._network = self._network or self._load()
            return self._network

    def prepare(self) -> None:
        self._loaded()

    def goal(self, style: str) -> Style:
        return self._goals[style]

    def _made_plain(self, samples: tuple[str, ...]) -> list[list[str]]:
        """Pairs that lead to the samples (Krishna et al., 2020)."""
        assert self._general
        plain = Style(self._general.plain)
        found = self._attempts(plain, 0)([Request(t, plain.name, described=plain) for t in samples])
        return [
            [own[0].text, text]
            for text, own in zip(samples, found, strict=True)
            if own and own[0].text != text and len(own[0].text) <= MOST_CHARACTERS
        ]

    def _paired(self, goal: Style) -> Style:
        if not (goal.samples and self._general) or goal.pairs:
            return goal
        return replace(goal, pairs=self._plain(tuple(goal.samples)))

    def _is_learnt(self, goal: Style) -> bool:
        return goal.prompt_digest in self._settings.learnt_prompts

    def _reading(self, goal: Style, by_adapter: bool) -> tuple[Network, list[int]]:
        """The network after any examples of the style, and what stands between that and a text."""
        network = self._loaded()
        if by_adapter:
            return network.for_one_thread(), network.prompts.beginning(label_of(goal))
        prefix, opening = few_shot(network.prompts, self._paired(goal), self._general)
        return network.for_one_thread(prefix), opening

    def _attempts(self, goal: Style, closeness: float, by_adapter: bool = False) -> Attempts:
        reading = cache(partial(self._reading, goal, by_adapter))

        def prompt(request: Request) -> list[int]:
            network, opening = reading()
            return opening + question(network.prompts, request, self._paired(goal))

        return Attempts(lambda: reading()[0], prompt, closeness, by_adapter)

    def pipeline(self, options: RewriteOptions) -> Pipeline:
        """The check is its only judge, so it ranks the attempts even if none is to be held back."""
        goal = options.goal
        assert goal
        refuse_too_long(goal)
        more_closeness = STRENGTH_RANGE * (DEFAULT_STRENGTH - options.strength)
        shown = attempts = self._attempts(goal, goal.closeness + more_closeness)
        check = partial(self._check, languages=CHECKED_LANGUAGES)
        if self._is_learnt(goal):
            check = partial(check, least_usable=LEAST_LEARNT)
            attempts = self._attempts(goal, more_closeness, by_adapter=True)
        revisers = attempts.revisers(options)
        falls_back = attempts.is_learnt and options.rerank and not options.varies
        if falls_back:
            # The adapter and the examples fail on different texts.
            revisers = [lambda requests, rankings: _with_verdicts(shown, requests), *revisers[:-1]]
        if not options.rerank:
            attempts = replace(attempts, closeness=0, is_greedy=True)
        size = CPU_CHUNK if self.is_slow else GPU_CHUNK
        reader = Reader(PASSAGE_WORDS, size, takes_turns=True, follows_examples=True)
        propose = partial(_with_verdicts, attempts, shown=None if falls_back else shown)
        first = Reranker([propose], [], {})
        pipeline = Pipeline(first, None, options, reader)
        if not (options.check or options.rerank):
            return pipeline
        # When read, a second attempt after one that had passed was no better.
        return pipeline.checked(check, revisers, options.min_confidence)

    def _scores(self, text: str, goal: Style) -> StyleScores:
        """The text has the style as surely as the model would keep the word that it likes least."""
        request = Request(text, goal.name, described=goal)
        network, opening = self._reading(goal, self._is_learnt(goal))
        prompts = network.prompts
        turn = opening + question(prompts, request, self._paired(request.goal))
        copy = [*prompts.tokens(text), prompts.end]
        [scored] = network.read([Encoded([*turn, *copy], len(turn), len(turn) + len(copy))])
        words, keeping = word_keeping(prompts, text, scored.log_probs)
        least = float(keeping.min(initial=-1e-6))
        return StyleScores(least - math.log(-math.expm1(least)), words, keeping)

    def explain(self, text: str, style: str | None, target: str | None = None) -> ExplainedLine:
        opposites, known = self._settings.opposites, style or target
        names = dict.fromkeys([known, opposites.get(known, known)]) if known else self.styles
        scores = {
            name: self._scores(text, self._goals.get(name) or described_style(name))
            for name in names
        }
        return explained(text, scores, style, opposites)
