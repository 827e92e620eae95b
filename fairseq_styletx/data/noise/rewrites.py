"""Spoiling good rewrites in the ways that models do, so that a judge learns to tell."""

from collections import defaultdict
from collections.abc import Sequence
from random import Random

import regex

from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.text.alignment import edits_between, word_spans
from fairseq_styletx.text.edits import Edit, apply_edits

# Edits closer than this many characters make one phrase, like "never" and "again".
PHRASE_GAP = 8
# Shorter words are mostly of grammar, and changing one may leave a rewrite usable.
CONTENT_LETTERS = 4
# Shares of the pairs that also teach leaving a finished text alone, and finishing a partial one.
FINISHED_SHARE, PARTIAL_SHARE = 0.12, 0.1

_CLAUSE_END = regex.compile(r"(?<=[\p{Terminal_Punctuation}]) (?=\w.{7})")
_TELLING = regex.compile(rf"\w{{{CONTENT_LETTERS}}}|\d|\p{{Extended_Pictographic}}")


def phrases(source: str, target: str) -> list[list[Edit]]:
    """The edits between two texts, in runs."""
    runs: list[list[Edit]] = []
    for edit in edits_between(source, target):
        if runs and edit.start - runs[-1][-1].end < PHRASE_GAP:
            runs[-1].append(edit)
        else:
            runs.append([edit])
    return runs


def half_done(pair: Example, rng: Random) -> str | None:
    """The rewrite with one phrase left in the old style."""
    runs = phrases(pair.source, pair.target)
    telling = [run for run in runs if any(_TELLING.search(edit.before) for edit in run)]
    if len(runs) < 2 or not telling:
        return None
    left = rng.choice(telling)
    return apply_edits(pair.source, [edit for run in runs if run is not left for edit in run])


def clause_dropped(pair: Example, rng: Random) -> str | None:
    clauses = _CLAUSE_END.split(pair.target)
    long = [place for place, clause in enumerate(clauses) if len(clause.split()) > 2]
    if len(clauses) < 2 or not long:
        return None
    del clauses[rng.choice(long)]
    return " ".join(clauses)


def _content_words(text: str) -> list[tuple[int, int]]:
    return [(start, end) for start, end in word_spans(text) if end - start >= CONTENT_LETTERS]


class Spoiler:
    """Wrong words come from the other rewrites into the same style, so they have that style."""

    def __init__(self, pairs: Sequence[Example]) -> None:
        self._targets = defaultdict(list)
        for pair in pairs:
            self._targets[pair.style].append(pair.target)

    def __call__(self, pair: Example, share: float, rng: Random) -> list[Example]:
        """More examples from a good pair. For `share` of the pairs, one of them is a bad one."""
        found = []
        if rng.random() < FINISHED_SHARE:
            found.append(pair._replace(source=pair.target))
        if rng.random() < PARTIAL_SHARE and (partial := half_done(pair, rng)):
            found.append(pair._replace(source=partial))
        if rng.random() < share:
            source, target = self._spoil(pair, rng)
            if target != pair.target:
                found.append(Example(source, target, pair.style, usable=False, imitate=False))
        return found

    def _spoil(self, pair: Example, rng: Random) -> tuple[str, str]:
        spoil = rng.choice([half_done, half_done, clause_dropped, self.word_swapped, None])
        target = spoil(pair, rng) if spoil else None
        if target is None:
            return pair.source, pair.source
        # A text offered as its own rewrite is judged by its style alone.
        return (target if spoil is half_done and rng.random() < 0.3 else pair.source), target

    def word_swapped(self, pair: Example, rng: Random) -> str | None:
        other = rng.choice(self._targets[pair.style])
        own, foreign = _content_words(pair.target), _content_words(other)
        if not (own and foreign):
            return None
        (start, end), (first, last) = rng.choice(own), rng.choice(foreign)
        return pair.target[:start] + other[first:last] + pair.target[end:]
