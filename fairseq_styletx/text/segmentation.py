"""Where sentences and words end, from Unicode's properties rather than any one language's rules."""

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import pairwise

import regex

# Longer sentences are left out of training and pass through rewriting unchanged.
MAX_WORDS = 100
# Scripts that put no space between words, as the inside of a character class.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}ー"
# A character of a word in any other script.
WORD_CHARACTER = rf"(?:(?![{UNSPACED}])[\w'])"

_CLOSERS = r"""[\p{Pe}\p{Pf}"']*"""
_BREAK = regex.compile(
    rf"""
    (?P<marks>[\p{{Sentence_Terminal}}…]++(?:\ [.!?]++(?!\w))*+){_CLOSERS}
    (?:\s+(?=(?P<next>\S))|(?<=[^\x00-\x7f…]{_CLOSERS})(?=(?P<next>\S)))
    |[\n\r\v\f\x85\u2028\u2029]
    """,
    regex.VERBOSE,
)
_LAST_WORD = regex.compile(r"(?r)[\w.]{0,12}$")
_WORD = regex.compile(rf"[{UNSPACED}]{{1,3}}|{WORD_CHARACTER}+|\S")
_FREE_MARK = regex.compile(r"(?<= )[\p{Sentence_Terminal},、](?= |$)")
_ATTACHED_MARK = regex.compile(r"(?<=\w)(?:[.,!?](?= |$)|[^\P{Sentence_Terminal}.!?])")
APOSTROPHES = "\u2019\u02bc"
_STRAIGHTEN = dict.fromkeys(map(ord, APOSTROPHES), "'")
_INVISIBLE = regex.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b\u2581\p{Cc}]")


def _is_pause(text: str, match: regex.Match) -> bool:
    """Whether the marks are an abbreviation's, or an ellipsis within a sentence."""
    marks, following = match["marks"], match["next"]
    if marks is None:
        return False
    if marks.replace(" ", "").endswith(("..", "…")):
        return not following.isupper()
    if match[0].rstrip() != marks:  # A quotation's or a bracket's, which the sentence may outlast.
        return following.islower()
    word = _LAST_WORD.search(text, 0, match.start())[0]
    if marks != "." or not word:
        return False
    is_short = len(word) <= 3 and (word.istitle() or following.islower() or following.isdigit())
    return is_short or "." in word


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence. Only white space lies outside them."""
    ends = [match.end() for match in _BREAK.finditer(text) if not _is_pause(text, match)]
    # A break that only marks or emoji follow is none.
    ends = [end for end, after in pairwise([*ends, len(text)]) if has_word(text[end:after])]
    for start, end in pairwise([0, *ends, len(text)]):
        if sentence := text[start:end].strip():
            first = text.index(sentence, start)
            yield first, first + len(sentence)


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
