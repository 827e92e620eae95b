"""Telling a rewrite that left a sentence out from one that joined, split or reworded it."""

from collections import Counter
from collections.abc import Sequence

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.english import CONJUNCTIONS, FUNCTION_WORDS
from fairseq_styletx.text.segmentation import fold

# Words that begin with this many same letters count as one word.
STEM = 5
# A sentence with no word left needs a new clause of at least this share of its length.
LEAST_SHARE = 1 / 3

_WORD = regex.compile(rf"(?V1)[{UNSPACED}]|[\w--[{UNSPACED}]]++")
_CLAUSE_END = regex.compile(
    r"(?i)[\p{Terminal_Punctuation}…\u2013\u2014]|\s-+\s|\b\L<conjunctions>\b",
    conjunctions=CONJUNCTIONS,
)
_COMMON = {word[:STEM] for word in FUNCTION_WORDS} | {"s", "t", "m", "ll", "re", "ve", "d"}


def _stems(text: str) -> list[str]:
    return [word[:STEM] for word in _WORD.findall(fold(text).casefold())]


def drops_a_sentence(sentences: Sequence[str], rewrite: str) -> bool:
    """Whether some sentence has neither words of its own in the rewrite, nor a clause instead."""
    own = [Counter(stems) for stems in map(_stems, sentences) if stems]
    everything, found = sum(own, Counter[str]()), Counter(_stems(rewrite))
    traces: set[str] = set()
    traceless = []
    for words in own:
        # Those that the other sentences cannot account for.
        left = (found - (everything - words)) & words
        if left.keys() - _COMMON or 2 * left.total() > words.total():
            traces |= left.keys() - _COMMON or left.keys()
        else:
            traceless.append(words.total())
    clauses = map(_stems, _CLAUSE_END.split(rewrite))
    spare = sorted(len(clause) for clause in clauses if clause and traces.isdisjoint(clause))
    for length in sorted(traceless, reverse=True):
        supplied = 0
        while spare and supplied < LEAST_SHARE * length:
            supplied += spare.pop()
        if supplied < LEAST_SHARE * length:
            return True
    return False
