"""Where an HTML page has prose."""

import re
from html.parser import HTMLParser

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.english.words import word_set
from fairseq_styletx.text.passages import Layout
from fairseq_styletx.text.protected import masked

# These stand within a sentence. Any other tag ends a run of prose.
INLINE = word_set(
    "a abbr b big cite code del em font i img ins kbd mark q s samp small span strike strong "
    "sub sup time tt u var wbr"
)
# Their contents are code, data, or someone else's words.
VERBATIM = word_set("address math noscript option pre script style svg template textarea th")
HEADINGS = word_set("button caption dt h1 h2 h3 h4 h5 h6 label legend summary title")
VOID = word_set("area base br col embed hr img input link meta source track wbr")
# These need no end tag.
CLOSED_BY = {
    "th": ("td", "th", "tr", "tbody"),
    "option": ("option", "optgroup"),
    "dt": ("dd", "dt"),
}


class _Reader(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__(convert_charrefs=False)
        self._text = text
        self._lines = [0, *(found.end() for found in re.finditer("\n", text))]
        self.prose: list[Span] = []
        self.headings: list[Span] = []
        # The open elements, each with whether it is in a verbatim one, and in a heading.
        self._open = [("", False, False)]
        self._start: int | None = None

    def _place(self) -> int:
        line, column = self.getpos()
        return self._lines[line - 1] + column

    def _begin(self, *unused: str) -> None:
        if self._start is None and not self._open[-1][1]:
            self._start = self._place()

    def end_run(self, *unused: str) -> None:
        if self._start is not None:
            run = self._text[self._start : self._place()]
            if run.strip():
                self.prose.append(
                    (self._place() - len(run.lstrip()), self._start + len(run.rstrip()))
                )
                self.headings += self.prose[-1:] * self._open[-1][2]
        self._start = None

    handle_data = handle_entityref = handle_charref = _begin  # type: ignore[assignment]
    handle_comment = handle_decl = handle_pi = unknown_decl = end_run  # type: ignore[assignment]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        is_verbatim = tag in VERBATIM or ("translate", "no") in attrs
        if tag in INLINE and not is_verbatim:
            self._begin()
        else:
            self.end_run()
        if tag in CLOSED_BY.get(self._open[-1][0], ()):
            self._open.pop()
        if tag not in VOID:
            _, in_verbatim, in_heading = self._open[-1]
            self._open.append((tag, in_verbatim or is_verbatim, in_heading or tag in HEADINGS))

    def handle_endtag(self, tag: str) -> None:
        if tag not in INLINE:
            self.end_run()
        # An end tag that closes nothing nearby is ignored, which keeps the search short.
        for depth in range(len(self._open) - 1, max(len(self._open) - 100, 0), -1):
            if self._open[depth][0] == tag:
                del self._open[depth:]
                break


def html_layout(text: str) -> Layout:
    reader = _Reader(text)
    reader.feed(text)
    reader.close()
    reader.end_run()
    edges = [0, *(edge for span in reader.prose for edge in span), len(text)]
    gaps = ((start, end, "\n") for start, end in zip(edges[::2], edges[1::2], strict=True))
    return Layout(reader.prose, reader.headings, masked(text, gaps))
