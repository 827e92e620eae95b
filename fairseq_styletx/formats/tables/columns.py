"""Finding the header among a table's first rows, and the wanted columns in it."""

import re
from collections.abc import Mapping, Sequence

from fairseq_styletx.errors import InputError

# The header may follow a title and blank rows.
HEADER_WITHIN_ROWS = 30

_NUMBER = re.compile(r"-?\d[\d.,]*")
_SENTENCE = re.compile(r"\w \w.*\w[.!]$|^[a-z]\S*( \S+){3}")

# For each flag that can name a column, the names to look for.
Columns = Mapping[str, Sequence[str]]
Cells = Sequence[str]


class MissingColumnError(InputError):
    """A table has none of the names that were looked for."""


def plain(name: str) -> str:
    return " ".join(name.replace("\ufeff", "").split()).casefold()


def matches(header: Cells, names: Sequence[str]) -> list[int]:
    """The places of the first of `names` that the header has."""
    cells = list(map(plain, header))
    found = ([p for p, cell in enumerate(cells) if cell == plain(name)] for name in names)
    return next(filter(None, found), [])


def count_found(header: Cells, columns: Columns) -> int:
    return sum(bool(matches(header, names)) for names in columns.values())


def extent(row: Cells) -> int:
    """The number of cells up to the last that is not blank."""
    return max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)


def repeats(row: Cells, header: Cells) -> bool:
    """Whether a row is the header again, as where files were joined."""
    if len(header) < 2 or not row or plain(row[0]) != plain(header[0]):
        return False
    return list(map(plain, row[: extent(row)])) == list(map(plain, header[: extent(header)]))


def _is_title(row: Cells, header: Cells, is_set_apart: bool) -> bool:
    if not extent(row) or row[0].startswith("# "):
        return True
    filled, names = (sum(bool(cell.strip()) for cell in cells) for cells in (row, header))
    # Merged cells that name groups of columns. pandas leaves only a header's first cells blank.
    if row[0].strip() and 2 * filled <= names and not header[0].isdigit():
        return True
    # R's header is one short too, but its rows start with their number.
    is_shorter = len(row) < len(header) and not header[0].isdigit()
    return extent(row) < extent(header) and (is_set_apart or is_shorter or 2 * filled <= names)


def find_header(top: Sequence[Cells], columns: Columns) -> int:
    """The row with the most wanted names, of those that have only titles and blanks above them.

    A cell of data that happens to equal a name therefore never makes its row the header.
    """
    possible = [
        place
        for place, row in enumerate(top)
        if extent(row)
        and all(
            _is_title(top[above], row, not all(map(extent, top[above:place])))
            for above in range(place)
        )
    ]
    named = [
        p for p in possible[1:] if count_found(top[p], columns) or _could_be_the_header(top, p)
    ]
    return max(
        possible[:1] + named,
        key=lambda p: (count_found(top[p], columns), extent(top[p])),
        default=0,
    )


def _is_numbered(row: Cells) -> bool:
    numeric = [bool(_NUMBER.fullmatch(cell.strip())) for cell in row if cell.strip()]
    return bool(numeric) and numeric[0] and not all(numeric)


def is_data(row: Cells) -> bool:
    """Whether it has a sentence or starts with a number, as names of columns seldom do."""
    return _is_numbered(row) or any(_SENTENCE.search(cell.strip()) for cell in row)


def _could_be_the_header(top: Sequence[Cells], place: int) -> bool:
    """With no name to go by, a row below the first must prove that what is above is a title."""
    first, *_, last = [row for row in top[:place] if extent(row)] * 2
    below = [row for row in top[place + 1 :] if extent(row)]
    is_set_apart = not extent(top[place - 1])
    heads_a_table = bool(below) and all(map(_is_numbered, below))
    is_one_name = len(first) == 1 and len(first[0].split()) == 1 and not heads_a_table
    has_blank_names = extent(last) > 1 and len(last) >= len(top[place])
    return not is_data(top[place]) and (is_set_apart or not (is_one_name or has_blank_names))


def locate(header: Cells, columns: Columns, where: str) -> list[int]:
    places = []
    for flag, names in columns.items():
        found = matches(header, names)
        if _could_be_a_place(names[0], header) and not (found and _counts_its_columns(header)):
            raise InputError(
                f"{where}: {flag} {names[0]} is a column's number; add --no-header if the first "
                "row is data, or else give the column's name"
            )
        if not found:
            known = ", ".join(repr(cell[:30]) for cell in header[:30] if cell) or "none"
            wanted = " or ".join(map(repr, names))
            raise MissingColumnError(
                f"{where} has no column {wanted}; choose one with {flag}: {known}"
            )
        if len(found) > 1:
            raise InputError(f"{where} has two columns named {header[found[0]]!r}; rename one")
        places += found
    return places


def _could_be_a_place(name: str, header: Cells) -> bool:
    return name in numbers(len(header))


def _counts_its_columns(header: Cells) -> bool:
    """pandas writes such a header for columns that have no names."""
    return all(cell.isdecimal() for cell in header if cell)


def numbers(width: int) -> list[str]:
    """The header of a table without one."""
    return [str(number + 1) for number in range(width)]


def locate_by_number(width: int, columns: Columns, where: str) -> list[int]:
    if width == len(columns) == 1 and not any(names[0].isdecimal() for names in columns.values()):
        return [0]
    for flag, names in columns.items():
        if names[0] not in numbers(width):
            raise InputError(f"{where} has no header; give {flag} a number from 1 to {width}")
    return [int(names[0]) - 1 for names in columns.values()]
