"""Where a Markdown file has prose."""

import re

from markdown_it import MarkdownIt

from fairseq_styletx.formats.documents.html import html_layout
from fairseq_styletx.text.blocks import BLOCK_MARKS
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.passages import Layout

_FRONT_MATTER = re.compile(
    r"(?s)\A\ufeff?(---|\+\+\+)\r?\n(?!\s*\n).*?\n(\1|\.\.\.)[ \t]*(?=\r?\n|\Z)"
)
_LINE_END = re.compile(r"\r\n?|\n")
# A line that is broken on purpose, and the fences and directives of common extensions.
_HARD_BREAK = re.compile(r"(?<! ) {2,}$|\\$")
_EXTENSION = re.compile(r"(:::|!!!|\?\?\?|\{[%{].*[%}]\}$|\[![A-Z]+\]$)")


def _runs(text: str, lines: list[Span], content: str) -> list[Span]:
    """Of a paragraph or a heading, whose `content` has a line for each of the source's."""
    runs: list[Span] = []
    is_open = False
    for (first, last), own in zip(lines, content.split("\n"), strict=False):
        start = text.rfind(own.strip(), first, last)
        if start < 0 or _EXTENSION.match(own.strip()):
            is_open = False
            continue
        end = start + len(own.strip().removesuffix("\\"))
        if is_open:
            runs[-1] = runs[-1][0], end
        else:
            # The box of a task, or the label of a footnote.
            marks = BLOCK_MARKS.match(text, start, end)
            runs.append((marks.end() if marks[0].startswith("[") else start, end))
        is_open = not _HARD_BREAK.search(own)
    return runs


def markdown_layout(text: str) -> Layout:
    front = _FRONT_MATTER.match(text)
    skipped = front.end() if front else int(text.startswith("\ufeff"))
    body = re.sub(r"[^\r\n]", " ", text[:skipped]) + text[skipped:]
    starts = [0, *(found.end() for found in _LINE_END.finditer(body)), len(body)]
    prose: list[Span] = []
    headings: list[Span] = []
    lines, parent, place = list(body), "", 0
    for token in MarkdownIt("commonmark").enable("table").disable("inline").parse(body):
        numbers = range(*token.map) if token.map else range(0)
        own = [(starts[number], starts[number + 1]) for number in numbers]
        if token.type in ("fence", "code_block", "html_block"):
            first, last = own[0][0], own[-1][1]
            lines[first:last] = "\n" * (last - first)
            # Within a list or a quotation, its lines have their marks among the HTML.
            if token.type == "html_block" and not token.level:
                found = html_layout(body[first:last])
                prose += [(first + a, first + b) for a, b in found.prose]
                headings += [(first + a, first + b) for a, b in found.headings]
        elif token.type == "tr_open":
            place = own[0][0]
        elif token.type == "inline" and parent == "td_open":
            cell = token.content.replace("|", "\\|")
            if cell and (start := body.find(cell, place, own[0][1])) >= 0:
                prose.append((start, place := start + len(cell)))
        elif token.type == "inline" and parent != "th_open" and token.content:
            runs = _runs(body, own, token.content)
            prose += runs
            headings += runs if parent == "heading_open" else []
        parent = token.type
    return Layout(prose, headings, "".join(lines))
