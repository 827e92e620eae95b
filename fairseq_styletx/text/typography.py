"""Making a rewrite's new words look like the words around them."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import regex

from fairseq_styletx.text.characters import UNSPACED_TEXT
from fairseq_styletx.text.edits import Edit, apply_edits, stretches
from fairseq_styletx.text.protected import masked, prose_of, protected_spans
from fairseq_styletx.text.segmentation import is_tokenised

# A title may leave words of up to this many letters without a capital.
SHORT_WORD = 3
# By language, the marks that are typed after a space.
SPACED_MARKS = {"fr": "?!:;"}

_WORD = regex.compile(r"(?<![\w'\u2019])\p{L}[\w'\u2019]*+")
_ATTACHED = regex.compile(r"(?<=\w)(?:[.,!?;]++$|n't\b|'(?:s|m|d|ll|re|ve)\b)")
_CUT_AT_APOSTROPHE = regex.compile(r"\b\p{L}{1,9}+ 't\b")
_UNSPACED = regex.compile(rf"[{UNSPACED_TEXT}]")
_SPACE_WITHIN_UNSPACED = regex.compile(rf"(?<=[{UNSPACED_TEXT}]) ++(?=[{UNSPACED_TEXT}])")


def in_keeping(source: str, edits: Sequence[Edit]) -> list[Edit]:
    """The edits, with a title's capitals, and no new spaces in a script that has none."""
    if is_title(source) and (shortest := _shortest_capitalised(source, edits)):
        edits = [_titled(source, edit, shortest) for edit in edits]
    if not source.isascii() and _is_unspaced(source):
        edits = [_closed_up(source, edit) for edit in edits]
    return [edit for edit in edits if edit.before != edit.after]


def retokenised(source: str, rewrite: str, language: str = "en") -> str:
    """A tokenised source's rewrite, with its marks and endings apart and its case alike."""
    if not is_tokenised(
        [source.translate(dict.fromkeys(map(ord, SPACED_MARKS.get(language, ""))))]
    ):
        return rewrite
    # Not every tokeniser cuts before the n of "didn't".
    for cut in set(_CUT_AT_APOSTROPHE.findall(source)):
        rewrite = regex.sub(rf"(?i)\b{cut.replace(' ', '')}\b", cut, rewrite)
    outlined = masked(rewrite, ((a, b, "_") for a, b, _ in protected_spans(rewrite)))
    typed = set(source.split())
    places = [
        found.start()
        for word in regex.finditer(r"\S++", outlined)
        if word[0] not in typed
        for found in _ATTACHED.finditer(outlined, *word.span())
    ]
    rewrite = apply_edits(rewrite, [Edit(place, place, "", " ") for place in places])
    return rewrite.lower() if source.islower() else rewrite


def _by_case(text: str) -> tuple[list[str], list[str]]:
    words = _WORD.findall(prose_of(text))
    return [w for w in words if w[0].islower()], [
        w for w in words if w[0].isupper() and not w.isupper()
    ]


@functools.lru_cache(256)
def is_title(text: str) -> bool:
    lower, titled = _by_case(text)
    return len(titled) >= 2 + len(lower) and all(len(word) <= SHORT_WORD for word in lower)


def _shortest_capitalised(source: str, edits: Sequence[Edit]) -> int:
    """The length from which a title's new words take a capital, or 0 if it is a title no more."""
    lower, titled = _by_case(source)
    # A model that took the capitals off means to.
    lowered = {word.lower() for word in titled[1:]} - set(lower)
    if any(word in lowered for edit in edits for word in _WORD.findall(edit.after)):
        return 0
    left = sum(len(_WORD.findall(kept)) for kept, _ in stretches(source, edits))
    if left < sum(len(_WORD.findall(edit.after)) for edit in edits) - 1:
        return 0
    return SHORT_WORD + 1 if lower else 1


def _titled(source: str, edit: Edit, shortest: int) -> Edit:
    def capitalised(word: regex.Match) -> str:
        takes_one = len(word[0]) >= shortest or edit.before[:1].isupper()
        return word[0][0].upper() + word[0][1:] if takes_one and word[0].islower() else word[0]

    before = source[edit.start - 1 : edit.start]
    return replace(
        edit, after=_WORD.sub(capitalised, before + edit.after, pos=len(before))[len(before) :]
    )


def _is_unspaced(text: str) -> bool:
    """Text that was cut into words beforehand has a space after every few characters."""
    return len(_UNSPACED.findall(text)) > 5 * len(_SPACE_WITHIN_UNSPACED.findall(text))


def _closed_up(source: str, edit: Edit) -> Edit:
    if " " in edit.before:
        return edit
    before, after = source[edit.start - 1 : edit.start], source[edit.end : edit.end + 1]
    text = _SPACE_WITHIN_UNSPACED.sub("", before + edit.after + after)
    return replace(edit, after=text[len(before) : len(text) - len(after)])
