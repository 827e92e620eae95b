"""Telling a text's own script from those of the words that it quotes."""

import unicodedata
from collections import Counter

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.protected import prose_of

_WORD = regex.compile(
    rf"(?V1)[\p{{L}}&&[{UNSPACED}]][{UNSPACED}]{{0,2}}|\p{{L}}[[\p{{L}}\p{{M}}]--[{UNSPACED}]]*+"
)
# Japanese and Korean mix these.
_EAST_ASIAN = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー]")


def _script(word: str) -> str:
    """A letter's name in Unicode starts with its script's."""
    if word.isascii():
        return "LATIN"
    name = unicodedata.name(unicodedata.normalize("NFKC", word[0])[0], "")
    return "CJK" if _EAST_ASIAN.match(word) else name.partition(" ")[0]


def words_of_prose(text: str) -> list[Span]:
    return [match.span() for match in _WORD.finditer(prose_of(text))]


def main_script(text: str) -> str | None:
    """The script of most of the words of prose."""
    scripts = Counter(_script(text[start:end]) for start, end in words_of_prose(text))
    return max(scripts, key=scripts.__getitem__, default=None)


def in_other_scripts(text: str) -> list[Span]:
    if text.isascii():
        return []
    own = main_script(text)
    return [(start, end) for start, end in words_of_prose(text) if _script(text[start:end]) != own]
