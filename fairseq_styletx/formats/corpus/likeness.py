"""Whether two columns of texts go together, and whether they have slipped."""

from collections.abc import Sequence
from statistics import fmean

from rapidfuzz.distance import Indel

from fairseq_styletx.text.segmentation import has_prose, rough_words

ROWS_COMPARED, CHARACTERS_COMPARED = 200, 300
# How much more alike, from 0 to 1, the texts of one row are than those of neighbouring rows.
LEAST_LIKENESS = 0.12
LEAST_MEAN_WORDS = 2.5
# A slip is looked for in blocks of so many rows, by up to so many either way.
BLOCK, MOST_SLIP = 20, 2
# A column's name with so many words is more likely a text.
SENTENCE_WORDS = 4


def are_texts(cells: Sequence[str]) -> bool:
    """Rather than labels, numbers or names."""
    filled = [cell[:CHARACTERS_COMPARED] for cell in cells if cell.strip()][:ROWS_COMPARED]
    prose = [cell for cell in dict.fromkeys(filled) if has_prose(cell)]
    if 2 * len(prose) <= len(filled):
        return False
    return fmean(len(rough_words(cell)) for cell in prose) >= LEAST_MEAN_WORDS


def are_sentences(names: Sequence[str]) -> bool:
    return fmean(len(rough_words(name)) for name in names) >= SENTENCE_WORDS


def _likeness(first: Sequence[str], second: Sequence[str]) -> float:
    left, right = (
        [text[:CHARACTERS_COMPARED].casefold() for text in side] for side in (first, second)
    )
    return fmean(map(Indel.normalized_similarity, left, right))


def are_aligned(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether texts are more like those beside them than like those of the next row."""
    rows = [row for row in zip(first, second, strict=False) if all(map(str.strip, row))]
    rows = rows[:: max(1, len(rows) // ROWS_COMPARED)]
    if len(rows) < 2:
        return False
    left, right = ([row[side] for row in rows] for side in (0, 1))
    return _likeness(left, right) - _likeness(left, right[1:] + right[:1]) >= LEAST_LIKENESS


def first_slip(first: Sequence[str], second: Sequence[str]) -> str | None:
    """The last text of the first block whose texts are more like those of other rows."""
    for start in range(0, min(len(first), len(second)) - BLOCK + 1, BLOCK):
        left, right = first[start : start + BLOCK], second[start : start + BLOCK]
        moved = max(
            _likeness(ahead[slip:], behind)
            for slip in range(1, MOST_SLIP + 1)
            for ahead, behind in ((left, right), (right, left))
        )
        if moved - _likeness(left, right) >= LEAST_LIKENESS / 2:
            return left[-1]
    return None
