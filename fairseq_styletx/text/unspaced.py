"""Scoring text in scripts that put no space between words, where a character stands for one."""

from collections.abc import Sequence

import regex

from fairseq_styletx.text.characters import UNSPACED

_CHARACTER = regex.compile(rf"[{UNSPACED}]\p{{M}}*")
_TOKEN = regex.compile(rf"{_CHARACTER.pattern}|[^\W{UNSPACED}]+|\S")
# Text that someone has cut into words has a space in every three to six characters.
MOST_SPACES = 0.1


def fine_tokens(text: str) -> list[str]:
    """Words and marks. Each character of an unspaced script, with its accents, is a word."""
    return _TOKEN.findall(text)


def spaced(text: str) -> str:
    return _CHARACTER.sub(r" \g<0> ", text)


def is_unspaced(lines: Sequence[str]) -> bool:
    """Whether most of the letters are in such a script, and have not been cut into words."""
    text = "".join(lines)
    is_in_script = 2 * len(_CHARACTER.findall(text)) > sum(map(str.isalpha, text))
    return is_in_script and text.count(" ") < MOST_SPACES * len(text)
