"""Word-level style relevance, in the sense of Zhou et al., as the check sees it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fairseq_styletx.data.comparisons import AGAINST_STYLE, REWRITE
from fairseq_styletx.formats.corpus.readings import LEFTOVER, VERDICTS
from fairseq_styletx.pipeline.explanation import ExplainedLine, ExplainedWord
from fairseq_styletx.pipeline.protocols import Attempt, Request
from fairseq_styletx.rewriters.check.check import LearntCheck, word_log_odds
from fairseq_styletx.storage.style import Style
from fairseq_styletx.text.alignment import word_spans

# Below these no word is at stake, and the differences are noise.
LEAST_LOG_ODDS = -3.0


class _Fit(NamedTuple):
    """The chance that a text has a style, and each word's log-odds of being against it."""

    probability: float
    against: np.ndarray


def _fits(check: LearntCheck, requests: Sequence[Request]) -> list[_Fit]:
    """Each text is read as its own rewrite."""
    attempts = [Attempt(request, request.unchanged) for request in requests]
    read, fits = check.read(attempts), []
    for attempt in attempts:
        text = attempt.request.text
        if attempt in read:
            words = word_log_odds(text, *read[attempt], REWRITE, AGAINST_STYLE)
            leftover = np.exp(read[attempt][1].verdicts[VERDICTS.index(LEFTOVER)])
            fits.append(_Fit(1 - float(leftover), np.array(list(words.values()))))
        else:
            fits.append(_Fit(0.5, np.full(len(word_spans(text)), -np.inf)))
    return fits


def relevance(check: LearntCheck, attempts: Sequence[Attempt]) -> list[list[float]]:
    """How likely each word is to go if the rewrite is put into the opposite style."""
    back = [Request(c.text, r.goal.opposite or r.style) for r, c in attempts]
    return [((1 + np.tanh(fit.against / 2)) / 2).round(3).tolist() for fit in _fits(check, back)]


def explained(
    check: LearntCheck, text: str, goals: Sequence[Style], style: str | None
) -> ExplainedLine:
    """For `style`, or the likeliest: a word's log-odds of going in its opposite, less in it."""
    requests = [Request(text, goal.name, described=goal) for goal in goals]
    fits = dict(zip((goal.name for goal in goals), _fits(check, requests), strict=True))
    goal = max(goals, key=lambda goal: (goal.name == style, fits[goal.name].probability))
    own, other = (
        np.maximum(fits[name].against, LEAST_LOG_ODDS) if name in fits else LEAST_LOG_ODDS
        for name in (goal.name, goal.opposite)
    )
    words = [
        ExplainedWord(text[start:end], start, round(value, 2))
        for (start, end), value in zip(
            word_spans(text), np.subtract(other, own).tolist(), strict=True
        )
    ]
    return ExplainedLine(text, goal.name, round(fits[goal.name].probability, 3), words)
