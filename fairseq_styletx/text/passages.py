"""Runs of sentences that a model rewrites together."""

from collections.abc import Sequence
from typing import NamedTuple

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.scripts import main_script
from fairseq_styletx.text.segmentation import MAX_CHARACTERS, paragraphs, rough_words

# What a pretrained model is given at once.
PASSAGE_WORDS = 50


class Layout(NamedTuple):
    """What a document's parser found. `lines` is the text with its markup out of the way."""

    prose: list[Span]
    headings: list[Span]
    lines: str


def passage_spans(text: str, most_words: int, runs: Sequence[Span] | None = None) -> list[Span]:
    """Each takes its paragraph's next sentence of the same script, up to `most_words` words."""
    if not most_words:
        return [span for paragraph in paragraphs(text, runs) for span in paragraph]
    spans: list[Span] = []
    for paragraph in paragraphs(text, runs):
        words, script = 0, None
        for start, end in paragraph:
            length, own = len(rough_words(text[start:end])), main_script(text[start:end])
            fits = 0 < words <= most_words - length and end - spans[-1][0] <= MAX_CHARACTERS
            if fits and (own or script) == (script or own):
                spans[-1], words, script = (spans[-1][0], end), words + length, script or own
            else:
                spans.append((start, end))
                words, script = length, own
    return spans
