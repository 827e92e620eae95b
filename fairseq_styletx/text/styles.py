"""Styles are names; models know them by their place in the sorted list."""

import re
import unicodedata
from collections.abc import Sequence
from random import Random

from fairseq_styletx.errors import InputError

MAX_STYLES = 20
MAX_NAME_LENGTH = 40


def plain_label(label: str) -> str:
    """A label without what nobody means by it: case, spacing, a full stop, `5.0` for `5`."""
    label = " ".join(unicodedata.normalize("NFKC", label).lower().split())
    return re.sub(r"(?<=\d)[.,]0+$|(?<=\w)\.$", "", label)


def style_name(label: str) -> str:
    """A label as it can stand in a file's name."""
    return re.sub(r'[ /\\:*?"<>|\x00-\x1f]', "_", plain_label(label))


def style_index(styles: Sequence[str], name: str) -> int:
    for index, style in enumerate(styles):
        if style_name(style) == style_name(name):
            return index
    raise InputError(f"unknown style {name!r}; choose one of: {', '.join(styles)}")


def other_style(style: int, style_count: int, choice: int) -> int:
    """A style other than `style`. Consecutive values of `choice` go through them all in turn."""
    return (style + 1 + choice % (style_count - 1)) % style_count


def random_other_style(style: int, style_count: int, rng: Random) -> int:
    return other_style(style, style_count, rng.randrange(style_count - 1))
