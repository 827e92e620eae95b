"""Whether a rewrite may be delivered, and how likely it is to be usable."""

import math
import threading
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby
from typing import Protocol

import numpy as np

from fairseq_styletx.data.comparisons import (
    AGAINST_STYLE,
    HARM,
    REWRITE,
    SOURCE,
    Comparison,
    Comparisons,
    Opinion,
)
from fairseq_styletx.formats.corpus.readings import CLUMSY, HARMS, LEFTOVER, USABLE, VERDICTS
from fairseq_styletx.pipeline.problems import Assessment, Problem
from fairseq_styletx.pipeline.protocols import Attempt, Request
from fairseq_styletx.rewriters.check.rules import broken_rules
from fairseq_styletx.storage.check import CheckSettings
from fairseq_styletx.text.alignment import word_spans
from fairseq_styletx.text.coverage import unmatched_share
from fairseq_styletx.text.edits import Span

# A rewrite fails if it is likelier than this to mislead, or less likely than that to be usable.
MOST_HARM, LEAST_USABLE = 0.25, 0.2
# The writer's doubts tell its harms better, so that fewer good rewrites are lost by asking more.
MOST_HARM_WITH_DOUBTS = 0.2
# So many of the rewrites in `pairs/verdicts/` that break a rule are usable all the same.
WITH_A_BROKEN_RULE = 0.2
# An unchanged text is seldom what was wanted, and must do better.
LEAST_UNCHANGED = 0.6
# What the classifier can read at once.
MOST_TOKENS = 512
# A problem's span takes in the words beside its worst that are within this of it, in log-odds.
SPAN_MARGIN = 1.0
# The log-odds from which another attempt avoids a word.
SUSPECT = -1.5
# What the worst word of a rewrite that has its style usually gets.
IN_STYLE = -2.0


class VerdictNetwork(Protocol):
    inputs: Comparisons

    def opinions(self, rows: Sequence[Comparison]) -> list[Opinion]: ...


def chance(coefficients: Mapping[str, float], features: Mapping[str, float]) -> float:
    log_odds = sum(coefficients.get(name, 0.0) * value for name, value in features.items())
    return (1 + math.tanh(log_odds / 2)) / 2


def _log_odds(opinion: Opinion, *verdicts: str) -> float:
    chosen = np.isin(VERDICTS, verdicts)
    among, against = (np.logaddexp.reduce(opinion.verdicts[side]) for side in (chosen, ~chosen))
    return float(among - against)


def _word_log_odds(
    text: str, row: Comparison, opinion: Opinion, side: int, output: int
) -> dict[Span, float]:
    """Each word has the highest of its tokens'."""
    tokens = [
        (row.spans[i], float(opinion.tokens[i, output])) for i in np.flatnonzero(row.sides == side)
    ]
    return {
        (start, end): max(
            (value for (a, b), value in tokens if a < end and start < b), default=-20.0
        )
        for start, end in word_spans(text)
    }


def _worst(words: Mapping[Span, float]) -> tuple[float, Span]:
    highest = max(words.values(), default=-math.inf)
    for _, group in groupby(words, lambda span: words[span] >= highest - SPAN_MARGIN):
        if highest in map(words.get, run := list(group)):
            return highest, (run[0][0], run[-1][1])
    return highest, (0, 0)


def _doubts(log_probs: Sequence[float]) -> dict[str, float]:
    if not log_probs:
        return {}
    return {"doubt": math.log1p(-sum(log_probs)), "worst doubt": -min(log_probs)}


def features_of(
    attempt: Attempt, row: Comparison, opinion: Opinion, judges_style: bool = True
) -> dict[str, float]:
    """Unless it `judges_style`, the rewrite is taken to have it."""
    request, rewrite = attempt.request, attempt.candidate.text

    def highest(side: int, output: int) -> float:
        return float(opinion.tokens[row.sides == side, output].max(initial=-10))

    by_wording = not request.goal.by_meaning
    return _doubts(attempt.candidate.log_probs) | {
        "intercept": 1.0,
        "verdict usable": _log_odds(opinion, USABLE, *[LEFTOVER] * (not judges_style)),
        "verdict harmful": _log_odds(opinion, *HARMS),
        "harm in source": highest(SOURCE, HARM),
        "harm in rewrite": highest(REWRITE, HARM),
        "word against style": highest(REWRITE, AGAINST_STYLE) if judges_style else IN_STYLE,
        "words lost": by_wording * unmatched_share(request.text, rewrite),
        "words added": by_wording * unmatched_share(rewrite, request.text),
    }


def _learnt_problem(
    attempt: Attempt, row: Comparison, opinion: Opinion, kinds: Sequence[str]
) -> Problem:
    source, rewrite = attempt.request.text, attempt.candidate.text
    kind = max(kinds, key=lambda kind: opinion.verdicts[VERDICTS.index(kind)])
    output = AGAINST_STYLE if kind == LEFTOVER else HARM
    in_source, in_rewrite = (
        _worst(_word_log_odds(text, row, opinion, side, output))
        for side, text in [(SOURCE, source), (REWRITE, rewrite)]
    )
    if kind == "lost" or (kind not in (LEFTOVER, "invented") and in_source[0] > in_rewrite[0]):
        return Problem.in_source(kind, source, in_source[1])
    return Problem.in_rewrite(kind, source, rewrite, in_rewrite[1])


def _is_read(request: Request, languages: Sequence[str]) -> bool:
    return request.language in languages and "translate" not in request.goal.may


class LearntCheck:
    """The network is loaded when it is first needed. Several threads may use it."""

    def __init__(self, settings: CheckSettings, load: Callable[[], VerdictNetwork]) -> None:
        self.settings, self._load, self._lock = settings, load, threading.Lock()
        self._network: VerdictNetwork | None = None

    def prepare(self) -> VerdictNetwork:
        with self._lock:
            self._network = self._network or self._load()
            return self._network

    def _knows(self, request: Request) -> bool:
        """Whether it can tell if the text has the style."""
        return request.style in self.settings.styles and _is_read(request, ["en"])

    def _read(self, attempts: Sequence[Attempt]) -> dict[Attempt, tuple[Comparison, Opinion]]:
        """Of those that are not too long."""
        if not attempts:
            return {}
        network = self.prepare()
        rows = {
            Attempt(r, c): network.inputs.encode(r.text, c.text, r.style, r.goal.by_meaning)
            for r, c in attempts
        }
        rows = {attempt: row for attempt, row in rows.items() if len(row.tokens) <= MOST_TOKENS}
        opinions = network.opinions(list(rows.values()))
        return dict(zip(rows, zip(rows.values(), opinions, strict=True), strict=True))

    def __call__(
        self,
        attempts: Sequence[Attempt],
        languages: Sequence[str] = ("en",),
        least_usable: float = LEAST_USABLE,
    ) -> list[Assessment]:
        """A text in none of the `languages` gets the rules alone."""
        wanted = dict.fromkeys(a for a in attempts if _is_read(a.request, languages))
        read = self._read(list(wanted))
        return [self._assessment(a, read.get(a), a in wanted, least_usable) for a in attempts]

    def _assessment(
        self,
        attempt: Attempt,
        read: tuple[Comparison, Opinion] | None,
        is_wanted: bool,
        least_usable: float,
    ) -> Assessment:
        request, rewrite = attempt.request, attempt.candidate.text
        problems, is_unchanged = broken_rules(request, rewrite), rewrite == request.text
        if not read:
            if is_wanted:
                problems.append(
                    Problem.in_source("unchecked", request.text, (0, len(request.text)))
                )
            return Assessment(problems)
        is_known = self._knows(request)
        features = features_of(attempt, *read, is_known or is_unchanged)
        has_doubts = bool(attempt.candidate.log_probs)
        usable, harmful = (chance(own, features) for own in self.settings.regressions(has_doubts))
        if is_unchanged and is_known:  # The regression was fitted to rewrites.
            usable = chance({"verdict usable": 1}, features)
        usable = min(usable, WITH_A_BROKEN_RULE) if problems else usable
        most_harm = MOST_HARM_WITH_DOUBTS if has_doubts else MOST_HARM
        if harmful > most_harm and not (problems or is_unchanged):
            problems.append(_learnt_problem(attempt, *read, HARMS))
        if not problems and usable < (LEAST_UNCHANGED if is_unchanged else least_usable):
            kinds = [LEFTOVER] if is_unchanged else [*[LEFTOVER] * is_known, CLUMSY, *HARMS]
            problems.append(_learnt_problem(attempt, *read, kinds))
        in_style = 1 - math.exp(read[1].verdicts[VERDICTS.index(LEFTOVER)]) if is_known else None
        suspects = [problem.after for problem in problems if problem.after != rewrite]
        for output in (HARM, AGAINST_STYLE) if is_known else (HARM,):
            words = _word_log_odds(rewrite, *read, REWRITE, output)
            suspects += [rewrite[slice(*span)] for span in words if words[span] > SUSPECT]
        return Assessment(problems, round(usable, 3), in_style, suspects, features)
