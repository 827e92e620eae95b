"""Making one line of a hard-wrapped passage, and giving its rewrite the line breaks back."""

from collections.abc import Sequence
from itertools import pairwise

import regex

from fairseq_styletx.text.characters import UNSPACED_TEXT
from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.protected import masked, protected_spans

# Narrower lines were not broken for their width.
NARROWEST = 30
# With the next line's indentation and quote marks.
_BREAK = regex.compile(r"(?<! ) *+(?:\r\n?|\n)(?:[ \t]*+>(?![:.<_]))*+[ \t]*+")
_WITHIN_UNSPACED = regex.compile(rf"[{UNSPACED_TEXT}]{{2}}")
_PLACE = regex.compile(
    rf"(?<=\S) (?![-+*>#]|\d+[.)] )(?=\S)|(?<=[{UNSPACED_TEXT}])(?=[{UNSPACED_TEXT}])"
)


def _joint(match: regex.Match) -> str:
    text, (start, end) = match.string, match.span()
    return "" if _WITHIN_UNSPACED.match(text[start - 1 : start] + text[end : end + 1]) else " "


def unwrapped(passage: str) -> str:
    return _BREAK.sub(_joint, passage)


def with_spaces_for_breaks(passage: str) -> str:
    """On one line, and as long as it was."""
    return _BREAK.sub(lambda match: " " * len(match[0]), passage)


def _moved(place: int, edits: Sequence[Edit]) -> tuple[int, bool]:
    """Where a character comes to be, and whether it is still there."""
    shift = 0
    for edit in edits:
        if place < edit.start:
            break
        if place < edit.end:
            share = (place - edit.start) / len(edit.before)
            return edit.start + shift + int(share * len(edit.after)), False
        shift += len(edit.after) - len(edit.before)
    return place + shift, True


def rewrapped(passage: str, edits: Sequence[Edit]) -> str:
    """The passage after `edits`, which count from its unwrapped text.

    A break that was edited away takes the nearest space. With no space left, it is lost.
    """
    line = apply_edits(unwrapped(passage), edits)
    outlined = masked(line, ((start, end, "x") for start, end, _ in protected_spans(line)))
    free = {match.span() for match in _PLACE.finditer(outlined)}
    placed, displaced, removed = {}, [], 0
    for match in _BREAK.finditer(passage):
        width = len(_joint(match))
        place, is_there = _moved(match.start() - removed, edits)
        removed += len(match[0]) - width
        if is_there and 0 < place < len(line) - width:
            placed[place, place + width] = match[0]
        else:
            displaced.append((place, match[0]))
    for place, line_break in displaced:
        if nearest := sorted((abs(span[0] - place), span) for span in free - placed.keys()):
            placed[nearest[0][1]] = line_break
    return apply_edits(line, [Edit(a, b, line[a:b], placed[a, b]) for a, b in sorted(placed)])


def typed_place(passage: str, place: int) -> int:
    """Where a place in the unwrapped passage is in the passage itself."""
    for match in _BREAK.finditer(passage):
        if match.start() >= place:
            break
        place += len(match[0]) - len(_joint(match))
    return place


def refilled(paragraph: str, rewrite: str, indent: int) -> str:
    """The rewrite, broken anew if it is wider than the paragraph, which starts at `indent`."""

    def width_of(text: str) -> int:
        return max(map(len, (" " * indent + text).splitlines()))

    width, line_break = width_of(paragraph), _BREAK.search(paragraph)
    if not line_break or width < NARROWEST or width_of(rewrite) <= width:
        return rewrite
    line, margin = unwrapped(rewrite), len(line_break[0].rpartition("\n")[2])
    outlined = masked(line, ((start, end, "x") for start, end, _ in protected_spans(line)))
    places = [*(match.span() for match in _PLACE.finditer(outlined)), (len(line), len(line))]
    edits, first = [], -indent
    for (start, end), (following, _) in pairwise(places):
        if following - first > width:
            edits.append(Edit(start, end, line[start:end], line_break[0]))
            first = end - margin
    return apply_edits(line, edits)
