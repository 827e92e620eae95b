"""Telling when a text is plainly in another language than those that a model knows."""

import math
from collections.abc import Sequence
from functools import lru_cache

from fairseq_styletx.text.protected import masked, prose_of
from fairseq_styletx.text.scripts import in_other_scripts

# In nats. Short slang often seems a little more like some other language than like its own.
MARGIN = 20.0
# Between two languages, chance likenesses are rarer.
NARROW_MARGIN = 4.0


@lru_cache(256)
def _scores(text: str) -> dict[str, float]:
    """The likeliest first. A quoted word in another script says nothing of the text's language."""
    import py3langid  # Takes a second, which a model without a list of languages is spared.

    prose = masked(prose_of(text), ((start, end, " ") for start, end in in_other_scripts(text)))
    return dict(py3langid.rank(" ".join(prose.lower().split())))


def foreign_language(text: str, known: Sequence[str]) -> str | None:
    """The text's ISO 639 code, if no known language comes near it."""
    scores = _scores(text)
    likeliest, best = next(iter(scores.items()))
    nearest = max((scores[code] for code in known if code in scores), default=best)
    return likeliest if best - nearest > MARGIN else None


def language_of(text: str, expected: str = "") -> str:
    """English, unless it is plainly another language, or more like the one `expected`."""
    scores = _scores(text)
    if scores.get(expected, -math.inf) - scores["en"] > NARROW_MARGIN:
        return foreign_language(text, [expected]) or expected
    return foreign_language(text, ["en"]) or "en"


def has_changed_language(source: str, rewrite: str) -> bool:
    """Whether each is clearly more like its own language than like the other's."""
    old, new = _scores(source), _scores(rewrite)
    own, other = next(iter(old)), next(iter(new))
    return min(old[own] - old[other], new[other] - new[own]) > MARGIN / 2
