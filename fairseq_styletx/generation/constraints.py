"""Words that a rewrite must leave as they are."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

# The start and end of a stretch of a sentence's words.
Stretch = tuple[int, int]

_NUMBER_OR_ADDRESS = re.compile(r"\d|://|^www\.|@\w")
_SENTENCE_END = re.compile(r"[.!?]\W*$")


def _plain(word: str) -> str:
    """The word without its case or the punctuation typed against it."""
    return (re.sub(r"^\W+|\W+$", "", word) or word).casefold()


def find_phrases(words: Sequence[str], phrases: Sequence[str]) -> list[Stretch]:
    plain = [_plain(word) for word in words] if phrases else []
    wanted = [[_plain(word) for word in phrase.split()] for phrase in phrases]
    return [
        (start, start + len(phrase))
        for phrase in wanted
        for start in range(len(plain))
        if phrase and plain[start : start + len(phrase)] == phrase
    ]


def find_facts(words: Sequence[str]) -> list[int]:
    """The places of numbers, addresses, and names: capitalised words within a sentence."""
    return [
        place
        for place, word in enumerate(words)
        if _NUMBER_OR_ADDRESS.search(word)
        or (
            place
            and word[0].isupper()
            and not word.isupper()
            and not _SENTENCE_END.search(words[place - 1])
        )
    ]


def undo_edits(source: Sequence[int], output: Sequence[int], kept: Sequence[Stretch]) -> list[int]:
    """`output` without the edits that touch a kept stretch of `source` or add words inside one."""
    if not kept:
        return list(output)
    result: list[int] = []
    opcodes = SequenceMatcher(None, source, output, autojunk=False).get_opcodes()
    for _, start, end, new_start, new_end in opcodes:
        edits = [(start, end, output[new_start:new_end])]
        if end - start == new_end - new_start:  # Word for word, so each can be undone alone.
            edits = [
                (start + k, start + k + 1, [output[new_start + k]]) for k in range(end - start)
            ]
        for first, last, words in edits:
            touches = any(first < kept_end and kept_start < last for kept_start, kept_end in kept)
            result += source[first:last] if touches else words
    return result
