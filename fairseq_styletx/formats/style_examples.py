"""The file of examples that show a style."""

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.likeness import are_sentences
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.formats.tables.columns import plain
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.storage.style import MOST_CHARACTERS, MOST_EXAMPLES
from fairseq_styletx.text.segmentation import tidy


def _of_table(source: Source, style: str) -> list[list[str]]:
    """A column that is named as the style holds the rewrites, even if it comes first."""
    table = source.open(source.path, {})
    names = [name for name in table.header if name.strip()]
    if names and are_sentences(names):
        raise InputError(f"{source.path} seems to begin with texts; add a header row")
    order = -1 if names and plain(names[0]) == plain(style) else 1
    return [[tidy(cell) for cell in table.cells(row) if cell.strip()][::order] for row in table]


def read_style_examples(source: Source, style: str) -> list[list[str]]:
    """A table's rows have a text and its rewrite, and a text file's only the latter."""
    path = source.existing_path
    if format_of(path):
        rows = list(filter(None, _of_table(source, style)))
    else:
        lines = [line.strip() for line in read_lines(path, source.encoding) if line.strip()]
        if lines and all("\t" in line for line in lines):
            raise InputError(f"{path} seems to be a table; end its name in .tsv")
        rows = [[tidy(line)] for line in lines]
    if not 0 < len(rows) <= MOST_EXAMPLES:
        raise InputError(f"{path} has {len(rows):,} rows; give 1 to {MOST_EXAMPLES} examples")
    if (widths := set(map(len, rows))) not in ({1}, {2}):
        raise InputError(
            f"{path} has rows of {' and '.join(map(str, sorted(widths)))} cells; give each two: "
            "a text and its rewrite"
        )
    if any(len(cell) > MOST_CHARACTERS for row in rows for cell in row):
        raise InputError(f"{path} has an example of over {MOST_CHARACTERS} characters; cut it")
    return rows
