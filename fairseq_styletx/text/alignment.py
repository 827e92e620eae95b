"""Finding the edits that turn one text into another, word by word."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

import regex

from fairseq_styletx.text.characters import WORD_CHARACTER
from fairseq_styletx.text.edits import Edit, Span, apply_edits
from fairseq_styletx.text.protected import protected_spans

_WORD = regex.compile(rf"(?:{WORD_CHARACTER}|\u2019)+|(?!\s)\X")


def word_spans(text: str) -> list[Span]:
    """Each word, mark, emoji and protected span. In a script without spaces, each character."""
    spans, done = [], 0
    for start, end, _ in protected_spans(text):
        spans += [*(match.span() for match in _WORD.finditer(text, done, start)), (start, end)]
        done = end
    return spans + [match.span() for match in _WORD.finditer(text, done)]


def edits_between(source: str, rewrite: str) -> list[Edit]:
    """Where as many words replace as many, each is an edit of its own."""
    old, new = word_spans(source), word_spans(rewrite)
    words = [source[a:b] for a, b in old], [rewrite[a:b] for a, b in new]
    cuts = [(0, 0)]
    for _, start, end, first, last in SequenceMatcher(None, *words, autojunk=False).get_opcodes():
        if end - start == last - first:
            for old_span, new_span in zip(old[start:end], new[first:last], strict=True):
                cuts += zip(old_span, new_span, strict=True)
    cuts.append((len(source), len(rewrite)))
    return [
        Edit.between(source, start, end, rewrite[first:last])
        for (start, first), (end, last) in pairwise(cuts)
        if source[start:end] != rewrite[first:last]
    ]


def undo_edits(source: str, rewrite: str, kept: Sequence[Span]) -> str:
    """`rewrite` without the edits that touch a kept span of `source` or add words inside one."""
    edits = edits_between(source, rewrite)
    return apply_edits(
        source,
        [e for e in edits if not any(e.start < end and start < e.end for start, end in kept)],
    )
