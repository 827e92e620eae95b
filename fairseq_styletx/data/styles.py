"""Styles are names; models know them by their place in the sorted list."""

from collections.abc import Sequence
from random import Random

from fairseq_styletx.errors import InputError


def style_index(styles: Sequence[str], name: str) -> int:
    if name not in styles:
        raise InputError(f"unknown style {name!r}; choose one of: {', '.join(styles)}")
    return styles.index(name)


def other_style(style: int, style_count: int, choice: int) -> int:
    """A style other than `style`. Consecutive values of `choice` go through them all in turn."""
    return (style + 1 + choice % (style_count - 1)) % style_count


def random_other_style(style: int, style_count: int, rng: Random) -> int:
    return other_style(style, style_count, rng.randrange(style_count - 1))
