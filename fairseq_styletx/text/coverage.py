"""Telling a rewrite that left a sentence out from one that joined, split or reworded it."""

from collections import Counter
from collections.abc import Callable, Sequence

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.english.words import (
    CONJUNCTIONS,
    FUNCTION_WORDS,
    INTERJECTIONS,
    JIBE_OPENERS,
)
from fairseq_styletx.text.segmentation import fold, has_word, sentence_spans

# Words that begin with this many same letters count as one word.
STEM = 5
# A sentence with no word left needs a new clause of more than this share of its length.
LEAST_SHARE = 1 / 4
# The most words of a jibe, and of one that starts with any word.
JIBE_WORDS, BRIEF_JIBE_WORDS = 10, 4

_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]++")
_CLAUSE_END = regex.compile(
    r"(?i)[\p{Terminal_Punctuation}…\u2013\u2014]|\s-+\s|\b\L<conjunctions>\b",
    conjunctions=CONJUNCTIONS,
)
_NUMBER_OR_NAME = regex.compile(r"\d|\s\p{Lu}\p{Ll}")
_DRAWN_OUT = regex.compile(r"(.)\1++")
_INTERJECTIONS = {_DRAWN_OUT.sub(r"\1", word) for word in INTERJECTIONS}
_COMMON = {word[:STEM] for word in FUNCTION_WORDS} | {"s", "t", "m", "ll", "re", "ve", "d"}


def _stems(text: str) -> list[str]:
    return [word[:STEM] for word in _WORD.findall(fold(text).casefold())]


def is_an_interjection(sentence: str) -> bool:
    words = regex.findall(r"[\w']++", _DRAWN_OUT.sub(r"\1", fold(sentence).casefold()))
    return _INTERJECTIONS.issuperset(words)


def may_be_a_jibe(sentence: str) -> bool:
    """Whether it has the form of "Useless." or "Were you drunk?", with no number and no name."""
    words = sentence.split()
    if len(words) > JIBE_WORDS or _NUMBER_OR_NAME.search(sentence):
        return False
    opens_as_one = not JIBE_OPENERS.isdisjoint(_stems(sentence)[:1])
    return len(words) <= BRIEF_JIBE_WORDS or opens_as_one or sentence.endswith("?")


def may_be_padding(sentence: str) -> bool:
    return not _NUMBER_OR_NAME.search(sentence)


# The sentences that a style may leave out, by its permissions.
DISPENSABLE: dict[str, Callable[[str], bool]] = {
    "drop_interjections": is_an_interjection,
    "drop_jibes": may_be_a_jibe,
    "drop_padding": may_be_padding,
}


def unmatched_share(text: str, other: str) -> float:
    """The share of a text's words, but for the commonest, that the other lacks."""
    own = set(_stems(text)) - _COMMON
    return len(own.difference(_stems(other))) / max(len(own), 1)


def drops_a_sentence(sentences: Sequence[str], rewrite: str, may: Sequence[str]) -> bool:
    """Whether some sentence has neither words of its own in the rewrite, nor a clause instead."""
    sentences = list(filter(has_word, sentences))
    if len(list(sentence_spans(rewrite))) >= len(sentences):
        return False
    own = [Counter(_stems(sentence)) for sentence in sentences]
    everything, found = sum(own, Counter[str]()), Counter(_stems(rewrite))
    traces: set[str] = set()
    traceless = []
    for sentence, words in zip(sentences, own, strict=True):
        # Those that the other sentences cannot account for.
        left = (found - (everything - words)) & words
        if left.keys() - _COMMON or 2 * left.total() > words.total():
            traces |= left.keys() - _COMMON or left.keys()
        elif not any(DISPENSABLE[name](sentence) for name in may if name in DISPENSABLE):
            traceless.append(words.total())
    clauses = map(_stems, _CLAUSE_END.split(rewrite))
    spare = sorted(len(clause) for clause in clauses if clause and traces.isdisjoint(clause))
    for length in sorted(traceless, reverse=True):
        supplied = 0
        while spare and supplied <= LEAST_SHARE * length:
            supplied += spare.pop()
        if supplied <= LEAST_SHARE * length:
            return True
    return False
