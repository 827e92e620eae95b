"""Finding the words and phrases that a user wants kept."""

from collections.abc import Sequence

import regex

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.segmentation import UNSPACED, fold

# Tokenised text has a space before a clitic.
_APOSTROPHE = regex.compile(r"(\w?)'")
_LETTER = rf"(?![{UNSPACED}])\w"


def _pattern(phrase: str) -> str:
    """Matches whole words, whatever the spacing or the punctuation between them."""
    parts = [regex.sub(r"^\W+|\W+$", "", word) or word for word in fold(phrase).split()]
    body = r"\W*".join(_APOSTROPHE.sub(r" ?\1 ?['\u2019]", regex.escape(part)) for part in parts)
    return rf"(?i)(?:(?<!{_LETTER})|(?!{_LETTER})){body}(?:(?!{_LETTER})|(?<!{_LETTER}))"


def find_phrases(text: str, phrases: Sequence[str]) -> list[Span]:
    return [
        match.span()
        for phrase in filter(str.strip, phrases)
        for match in regex.finditer(_pattern(phrase), text, overlapped=True)
    ]
