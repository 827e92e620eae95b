"""Telling when a text is plainly in another language than those that a model knows."""

from collections.abc import Sequence

# In nats. Short slang often seems a little more like some other language than like its own.
MARGIN = 20.0


def foreign_language(text: str, known: Sequence[str]) -> str | None:
    """The text's ISO 639 code, if no known language comes near it."""
    import py3langid  # Takes a second, which a model without a list of languages is spared.

    ranking = py3langid.rank(text.lower())
    likeliest, best = ranking[0]
    nearest = max((score for code, score in ranking if code in known), default=best)
    return likeliest if best - nearest > MARGIN else None
