"""Which kind of document a file is, and whether plain text is one at all."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import regex

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import is_compressed
from fairseq_styletx.text.english.letters import UNFINISHED
from fairseq_styletx.text.messages import message_parts

KINDS = {
    **dict.fromkeys([".md", ".markdown", ".mdown"], "markdown"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".docx": "word",
}
PLAIN = (".txt", ".text")
# Text in a syntax that has no reader here, so that its keys and commands would be rewritten.
UNREAD = {
    "a catalogue of translations": ".po .pot .xlf .xliff .strings .properties .resx",
    "subtitles": ".srt .vtt .ass .ssa",
    "markup": ".tex .bib .rst .adoc .org .mdx .xml .svg .ipynb",
    "encoded mail": ".eml .mbox",
    "settings": ".yaml .yml .toml .ini .cfg",
    "source code": """.bat .c .cc .cpp .css .go .h .hpp .java .js .jsx .kt .lua .php .ps1 .py .rb
        .rs .scala .sh .sql .swift .ts .tsx .vue""",
}
# Hard-wrapped lines are of such a length, and a full one reaches this share of the longest.
WIDTHS, FULL_SHARE = range(30, 101), 0.85
# So many lines are looked at.
SAMPLE_LINES = 500

_IS_CLOSED = regex.compile(r"[\p{Sentence_Terminal}…:][\W_]*+$")


def suffix_of(path: Path) -> str:
    return (path.with_suffix("") if is_compressed(path) else path).suffix.lower()


def kind_of(path: Path) -> str | None:
    suffix = suffix_of(path)
    for what, suffixes in UNREAD.items():
        if suffix in suffixes.split():
            raise InputError(
                f"{path}: {suffix} files hold {what}, which would be damaged; give --lines to "
                "rewrite each line as a text all the same"
            )
    return KINDS.get(suffix)


def is_a_document(lines: Sequence[str]) -> bool | None:
    """Whether text is a letter or hard-wrapped, rather than a text a line. None if unclear."""
    lines = [line.rstrip() for line in lines]
    if any(message_parts("\n".join(lines))):
        return True if len(lines) < SAMPLE_LINES else None
    pairs = [(a, b.lstrip()) for a, b in pairwise(lines) if a and b]
    width = max(map(len, lines), default=0)
    broken = full = 0
    for line, following in pairs:
        if not _IS_CLOSED.search(line):
            is_full = width in WIDTHS and len(f"{line} {following.split()[0]}") > FULL_SHARE * width
            is_broken = line.split()[-1] in UNFINISHED
            broken, full = broken + is_broken, full + (is_full or is_broken)
    ends = [a for a, b in pairwise([*lines, ""]) if a and not b]
    has_paragraphs = 2 * sum(bool(_IS_CLOSED.search(end)) for end in ends) > len(ends)
    share = full / max(len(pairs), 1)
    if share >= 1 / 2 and (broken or (has_paragraphs and full > 1)):
        return True
    is_doubtful = (broken and share >= 1 / 5) or (has_paragraphs and share >= 1 / 3)
    return None if is_doubtful else False
