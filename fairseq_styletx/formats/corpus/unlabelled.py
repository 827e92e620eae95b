"""A user's texts without labels: lines of a file, or one column of a table."""

from collections.abc import Sequence

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import TEXT_COLUMNS, Source
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.formats.tables.base import without_missing
from fairseq_styletx.formats.tables.formats import format_of
from fairseq_styletx.text.passages import PASSAGE_WORDS, passage_spans
from fairseq_styletx.text.segmentation import (
    MAX_CHARACTERS,
    MAX_WORDS,
    has_prose,
    rough_words,
    tidy,
)


def read_passages(source: Source, other_columns: Sequence[str] = ()) -> list[str]:
    """The distinct passages, cut as a pretrained rewriter will meet them."""
    path = source.existing_path
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file with a text on each line, or a table")
    if format_of(path) or source.text_column:
        names = [source.text_column] if source.text_column else [*TEXT_COLUMNS, *other_columns]
        texts = [without_missing(r.values[0]) for r in source.open(path, {"--text-column": names})]
    else:
        texts = read_lines(path, source.encoding)
    cut = (text[start:end] for text in texts for start, end in passage_spans(text, PASSAGE_WORDS))
    found = dict.fromkeys(tidy(passage) for passage in cut if len(passage) <= MAX_CHARACTERS)
    kept = [text for text in found if has_prose(text) and len(rough_words(text)) <= MAX_WORDS]
    if not kept:
        raise InputError(f"{path} has no text; give one on each line, or in each row")
    return kept
