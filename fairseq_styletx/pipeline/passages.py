"""Cutting a text into what is rewritten at once, and telling prose from labels and courtesies."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import regex

from fairseq_styletx.pipeline.results import SentenceResult
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.messages import message_parts
from fairseq_styletx.text.passages import Layout, passage_spans
from fairseq_styletx.text.protected import masked, prose_of
from fairseq_styletx.text.wrapping import unwrapped

# A "fragment", such as a heading, never grows into a sentence. A "courtesy" opens or ends a letter.
Role = Literal["prose", "fragment", "courtesy"]
# So many passages follow one from another. Then context starts afresh, so that a long text's
# passages can be rewritten side by side.
RUN = 6
FRAGMENT_WORDS = 5
# Parts the prose on its two sides, in any layout.
SEPARATOR = "\x1e"

_ENDS_A_SENTENCE = regex.compile(r"[\p{Sentence_Terminal}…][\W_]*+$")
_HEADING = regex.compile(r"(?m)^ {0,3}#{1,6} .++")
_TABLE_HEADER = regex.compile(r"(?m)^.*+(?=\n[ >]*+(?=[^|\n]*+\|)[|: ]*+-[-|: ]*+\r?$)")


@dataclass(eq=False)
class Passage:
    """A sentence, or a few that are rewritten together, as typed at `start` in its text.

    `delivered` is what took its place, once it is known, for the context of those that follow.
    """

    text: str
    start: int
    is_whole_text: bool
    role: Role = "prose"
    earlier: Sequence["Passage"] = ()
    delivered: str = ""

    def record(self, result: SentenceResult) -> None:
        """A held-back rewrite is no example to follow."""
        if result.status in ("rewritten", "already_in_style"):
            self.delivered = unwrapped(result.rewrites[0].text)


def _is_fragment(text: str) -> bool:
    return len(text.split()) <= FRAGMENT_WORDS and not _ENDS_A_SENTENCE.search(prose_of(text))


def _marks(length: int, spans: Sequence[Span]) -> str:
    return masked(" " * length, ((start, end, "x") for start, end in sorted(spans)))


def cut(text: str, most_words: int, layout: Layout | None = None) -> list[Passage]:
    """Without a document's own `layout`, that is told from the text."""
    fixed, courtesies = message_parts(layout.lines if layout else text)
    body = masked(text, ((a, b, SEPARATOR) for a, b in sorted([*fixed, *courtesies])))
    if not layout:
        body = masked(body, ((m.start(), m.end(), SEPARATOR) for m in _TABLE_HEADER.finditer(body)))
    spans = passage_spans(body, most_words, layout and layout.prose)
    headings = layout.headings if layout else [found.span() for found in _HEADING.finditer(text)]
    in_heading = _marks(len(text), headings)
    in_prose = _marks(len(text), layout.prose if layout else [(0, len(text))])
    passages = [
        Passage(text[a:b], a, False, "courtesy") for a, b in courtesies if " " not in in_prose[a:b]
    ]
    is_whole, run = len(spans) == 1 and not (fixed or courtesies or layout), list[Passage]()
    for start, end in spans:
        own = text[start:end]
        is_heading = in_heading[start] == "x" and not _ENDS_A_SENTENCE.search(own)
        stands_alone = not text[max(start - 2, 0) : start].endswith((". ", "! ", "? "))
        if is_heading or (not is_whole and stands_alone and _is_fragment(own)):
            passages.append(Passage(own, start, False, "fragment"))
        else:
            run = run if len(run) < RUN else []
            passages.append(Passage(own, start, is_whole, earlier=run))
            run = [*run, passages[-1]]
    return sorted(passages, key=lambda passage: passage.start)
