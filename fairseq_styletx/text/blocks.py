"""A text's layout: the runs of prose between its headings' marks, cells, code and block tags."""

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import regex

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.english.words import LEADING_ON, OPENERS
from fairseq_styletx.text.protected import masked, protected_spans

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

# What stands in an outline for a protected word, an opening or other mark, and a closing mark.
WORD, MARK, CLOSING_MARK = "\ufffc", "\ufff9", "\ufffb"
# A line this long may have been broken for its length alone, whatever begins the next.
WRAPPED_LENGTH = 50
# A line of fewer words may be a greeting, a title or an item.
CLAUSE_WORDS = 5

_LINE_END = regex.compile(r"\r\n?|\n")
_LINE = regex.compile(r"([^\r\n]*+)(?:\r\n?|\n|\Z)")
_QUOTE_MARKS = r"(?:[ \t]*+>(?![:.<_]))*+[ \t]*+"
BLOCK_MARKS = regex.compile(
    rf"""\ufeff?{_QUOTE_MARKS}(?P<marks>(?:
        (?:(?P<heading>\#{{1,6}})|[-*+•◦‣▪·\u2013\u2014]|\[[\ xX]\]|\[\^\w++\]:
          |\(?(?:\d{{1,3}}(?:\.\d{{1,3}})*+[.)]|[a-zA-Z]\)|[ivx]{{2,4}}[.)]))
        (?=\s|\Z){_QUOTE_MARKS}
    )*+)""",
    regex.VERBOSE,
)
_CELL = regex.compile(r"(?:[^\t|\r\n\v\f\x1c-\x1e\x85\u2028\u2029]|(?<=\ [:;]-?)\|)++")
_CLOSING = regex.compile(r"[<\[]/|[\]}]|\x1b\[0?m|(?<=\S)[*_~]++(?!\w)")
_LAST_WORD = regex.compile(r"(?r)(?<!\w)\w{1,12}")
_FRONT_MATTER = regex.compile(r"---\r?\n(?:[\w-]++:.*+\n(?:[ -] .*+\n)*+)++---")
_LIKE_CODE = regex.compile(r"^\s*+(?!<)(?:[^=;{}(\[]*+[={}]|.*?(?:\w[(\[]|;\s*+$))")
_LIKE_PROSE = regex.compile(r"\s*+[^\p{Ll}\s#$/]")


@functools.cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "lheading"])


def _verbatim_lines(text: str) -> Iterator[int]:
    """The numbers of the lines that are code, rules, or the definitions of links."""
    if front := _FRONT_MATTER.match(text):
        yield from range(front[0].count("\n") + 1)
    found: dict[str, Any] = {}
    for token in _parser().parse(text, found):
        # People indent prose as well.
        is_code = token.type == "code_block" and (
            _LIKE_CODE.match(token.content)
            or (token.map and token.map[0] and not _LIKE_PROSE.match(token.content))
        )
        if token.map and (is_code or token.type in ("fence", "hr")):
            yield from range(*token.map)
    for reference in found.get("references", {}).values():
        if not reference["href"].isalpha():
            yield from range(*reference["map"])


def outline(text: str) -> str:
    """The text at its own length, with tabs for block structure and fillers for protected spans."""
    if not text[:1].isalpha() or _LINE_END.search(text):
        lines = [match.span(1) for match in _LINE.finditer(text)]
        verbatim = [lines[number] for number in sorted(set(_verbatim_lines(text)))]
        text = masked(text, ((start, end, "\t") for start, end in verbatim))
    return inline_outline(text)


def inline_outline(text: str) -> str:
    fillers = []
    for start, end, kind in protected_spans(text):
        if kind == "mark":
            closes = _CLOSING.match(text, start)
            fillers.append((start, end, CLOSING_MARK if closes else MARK))
        else:
            # The last dot of "7 p.m." may end a sentence too.
            shown = 2 * (kind == "fact" and text[end - 1] == ".")
            fillers.append((start, end - shown, "\t" if kind == "block" else WORD))
    return masked(text, fillers)


def prose_runs(text: str, outlined: str) -> list[Span]:
    """Each paragraph, heading, item or cell. One that is hard-wrapped has line breaks within."""
    runs: list[Span] = []
    # The line before, if its prose may run on, and how deeply it was quoted.
    open_line, open_depth = "", 0
    for line in _LINE.finditer(outlined):
        marks = BLOCK_MARKS.match(text, *line.span())
        depth = marks[0].count(">")
        cells = [
            _trimmed(outlined, *m.span()) for m in _CELL.finditer(outlined, marks.end(), line.end())
        ]
        cells = [(start, end) for start, end in cells if start < end]
        if cells and marks["heading"]:
            start, end = cells[-1]
            words = outlined[start:end].rstrip("#")
            cells[-1] = start, start + len(words.rstrip()) if words.endswith(" ") else end
        body = outlined[marks.end() : line.end()].rstrip("\r\n")
        is_row = "\t" in text[marks.end() : line.end()] or "|" in body
        may_continue = cells and cells[0][0] == marks.end() and not (marks["marks"] or is_row)
        if may_continue and depth <= open_depth and _runs_on(open_line, body):
            runs[-1] = runs[-1][0], cells.pop(0)[1]
        runs += cells
        is_closed = is_row or marks["heading"] or body.endswith(("  ", "\\"))
        reaches_end = runs and runs[-1][1] == marks.end() + len(body.rstrip(" "))
        open_line, open_depth = body.rstrip() if reaches_end and not is_closed else "", depth
    return runs


def _trimmed(text: str, start: int, end: int) -> Span:
    cell = text[start:end]
    return end - len(cell.lstrip()), start + len(cell.removesuffix("\\").rstrip())


def _runs_on(line: str, following: str) -> bool:
    """Short lines that each start with a capital, as in a greeting or an address, stand alone."""
    words = following.lstrip(MARK + "\"'(")
    if not line or not any(c.isalnum() or c == WORD for c in words):
        return False
    if len(line) >= WRAPPED_LENGTH or not words[:1].isupper():
        return True
    last = _LAST_WORD.match(line)
    is_shouted = line.isupper() and following.isupper()
    if last and (is_shouted or last[0].lower() in LEADING_ON or words[:2] in ("I ", "I'")):
        return True
    # The capital is then a name's, in a sentence that ends on the second line.
    is_clause = len(line.split()) >= CLAUSE_WORDS and not line.istitle()
    ends = following.rstrip().endswith((".", "!", "?"))
    return bool(last) and is_clause and ends and words.split()[0].lower() not in OPENERS
