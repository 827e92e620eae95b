"""Where sentences and words end."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

from fairseq_styletx.text.blocks import (
    CLOSING_MARK,
    MARK,
    WORD,
    inline_outline,
    outline,
    prose_runs,
)
from fairseq_styletx.text.characters import UNSPACED, WORD_CHARACTER
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.english.words import ABBREVIATIONS, OPENERS
from fairseq_styletx.text.protected import prose_of
from fairseq_styletx.text.wrapping import with_spaces_for_breaks

# Longer sentences are left out of training and pass through rewriting unchanged.
MAX_WORDS = 100
MAX_CHARACTERS = 5000

_CLOSER = rf"""\p{{Pe}}\p{{Pf}}"'{CLOSING_MARK}"""
_BREAK = regex.compile(
    rf"""
    (?P<marks>[\p{{Sentence_Terminal}}…]++(?:\ [.!?]++(?!\w))*+)
    (?P<closers>[{_CLOSER}{MARK}]*+(?!\S)|[{_CLOSER}]*+)
    (?P<space>(?:\s*?[\r\n][\ \t>]*+)?\s*+)
    (?={MARK}*+(?P<next>[\p{{L}}]{{1,12}}+(?:'t)?|.|))
    """,
    regex.VERBOSE,
)
_PART = regex.compile(r"[^\s\x1e][^\t\x1e]*+")
_LAST_WORD = regex.compile(r"(?r)\w{0,12}")
_VOWEL = regex.compile(r"(?i)[aeiouy]")
# A word of letters alone, or a rating.
_PROSE = regex.compile(
    rf"(?<!\w)\p{{L}}[\p{{L}}\p{{M}}]*+(?!\d)|[{UNSPACED}]|(?<!\d)\d\d?/(?:5|10)\b"
)
_WORD = regex.compile(rf"[{UNSPACED}]{{1,3}}|{WORD_CHARACTER}+|\S")
_FREE_MARK = regex.compile(r"(?<= )[\p{Sentence_Terminal},、](?= |$)")
_ATTACHED_MARK = regex.compile(r"(?<=\w)(?:[.,!?](?= |$)|[^\P{Sentence_Terminal}.!?])")
APOSTROPHES = "\u2019\u02bc"
_STRAIGHTEN = dict.fromkeys(map(ord, APOSTROPHES), "'")
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b\u2581\p{Cc}]")


def _is_pause(match: regex.Match) -> bool:
    """Whether the marks are an abbreviation's or a number's, or an ellipsis within a sentence."""
    marks, following = match["marks"], match["next"]
    first = following[:1]
    if marks.replace(" ", "").endswith(("..", "…")):
        return not first.isupper()
    word = _LAST_WORD.match(match.string, 0, match.start())[0]
    if marks[-1].isascii() and not match["space"]:
        is_number = first.isdigit() and not word[-1:].isalpha()
        if is_number or not (first.isalnum() or first == WORD):
            return True
    if match["closers"].strip(MARK + CLOSING_MARK):  # A sentence may outlast its quotation.
        return first.islower()
    if marks != "." or not word or (first.isupper() and following.lower() in OPENERS):
        return False
    if word.lower() in ABBREVIATIONS or (word.lower() == "no" and first.isdigit()):
        return True
    # In any language: an initial, an ordinal, or a few consonants.
    is_short = len(word) == 1 or (len(word) <= 3 and not _VOWEL.search(word))
    is_letter = len(word) == 1 and word.islower()
    return is_short and (is_letter or word.istitle() or first.islower() or first.isdigit())


def _sentences(outlined: str, offset: int) -> Iterator[Span]:
    breaks = [match.span("space") for match in _BREAK.finditer(outlined) if not _is_pause(match)]
    start = 0
    for (end, next_start), (next_end, _) in pairwise([*breaks, (len(outlined), 0)]):
        # A break that only marks or emoji follow is none.
        following = outlined[next_start:next_end]
        if has_word(following) or WORD in following:
            yield offset + start, offset + end
            start = next_start
    yield offset + start, offset + len(outlined)


def paragraphs(text: str, runs: Sequence[Span] | None = None) -> list[list[Span]]:
    """The start and end of each sentence, for each run of prose, which a parser may have found."""
    if runs is None:
        outlined = outline(text)
        return [list(_sentences(outlined[a:b], a)) for a, b in prose_runs(text, outlined)]
    return [
        list(_sentences(part[0].rstrip(), start + part.start()))
        for start, end in runs
        for part in _PART.finditer(inline_outline(with_spaces_for_breaks(text[start:end])))
    ]


def sentence_spans(text: str) -> Iterator[Span]:
    """Only white space and block structure lie outside the sentences."""
    return (span for paragraph in paragraphs(text) for span in paragraph)


def has_prose(text: str) -> bool:
    """Whether there is more than numbers, marks and protected spans."""
    return bool(_PROSE.search(prose_of(text)))


def has_word(text: str) -> bool:
    return any(map(str.isalnum, text))


def rough_words(text: str) -> list[str]:
    """Words and marks, well enough to count them before any tokeniser has been trained."""
    return _WORD.findall(text)


def fold(text: str) -> str:
    """One spelling for characters that keyboards and systems encode differently."""
    return unicodedata.normalize("NFC", text).translate(_STRAIGHTEN)


def tidy(sentence: str) -> str:
    """A sentence as it is trained on: folded, with single spaces and no control characters."""
    return " ".join(_INVISIBLE.sub(" ", fold(sentence)).split())


def is_tokenised(sentences: Sequence[str]) -> bool:
    """Whether punctuation mostly stands apart from the words."""
    sample = " ".join(sentences[:: max(1, len(sentences) // 5000)])
    return len(_FREE_MARK.findall(sample)) > len(_ATTACHED_MARK.findall(sample))
