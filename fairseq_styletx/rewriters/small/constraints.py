"""Words that a small model must leave as they are."""

from collections.abc import Sequence
from difflib import SequenceMatcher

import regex

from fairseq_styletx.data.sentence import Sentence, Stretch, Words
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.english.words import ABBREVIATIONS, UNITS

_NUMBER_OR_ADDRESS = regex.compile(r"\d|://|^www\.|@\w")
_SENTENCE_END = regex.compile(r"[.!?]\W*$")
_UNIT_OR_ABBREVIATION = regex.compile(
    r"(?i)\p{Sc}|(?<=[\d_] ?)\L<units>(?!\w)|\b\L<abbreviations>\.(?= *+\w)",
    units=UNITS,
    abbreviations=ABBREVIATIONS,
)


def words_within(sentence: Sentence, spans: Sequence[Span]) -> list[Stretch]:
    """The words that each span of the sentence's text touches."""
    touched = (
        [
            place
            for place, word in enumerate(sentence.words)
            if word.start < end and start < word.end
        ]
        for start, end in spans
    )
    return [(places[0], places[-1] + 1) for places in touched if places]


def units_and_abbreviations(text: str) -> list[Span]:
    """A small model drops these, as it has seen hours in complaints and dots at sentences' ends."""
    return [match.span() for match in _UNIT_OR_ABBREVIATION.finditer(text)]


def find_facts(words: Sequence[str]) -> list[int]:
    """The places of numbers, addresses, and names: capitalised words within a sentence."""
    return [
        place
        for place, word in enumerate(words)
        if _NUMBER_OR_ADDRESS.search(word)
        or (
            place
            and word[:1].isupper()
            and not word.partition("'")[0].isupper()
            and not _SENTENCE_END.search(words[place - 1])
        )
    ]


def undo_edits(source: Words, output: Words, kept: Sequence[Stretch]) -> Words:
    """`output` without the edits that touch a kept stretch of `source` or add words inside one.

    Edits that spell a new word from pieces go too, since most such words do not exist.
    """
    invented = {word for word in output if len(word) > 1} - set(source)
    if not (kept or invented):
        return output
    result: Words = []
    opcodes = SequenceMatcher(None, source, output, autojunk=False).get_opcodes()
    for _, start, end, new_start, new_end in opcodes:
        edits = [(start, end, output[new_start:new_end])]
        if end - start == new_end - new_start:  # Word for word, so each can be undone alone.
            edits = [
                (start + k, start + k + 1, [output[new_start + k]]) for k in range(end - start)
            ]
        for first, last, words in edits:
            touches = any(first < kept_end and kept_start < last for kept_start, kept_end in kept)
            result += source[first:last] if touches or invented.intersection(words) else words
    return result or source
