"""Runs of sentences that a model rewrites together."""

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.segmentation import rough_words, sentence_spans


def passages(text: str, most_words: int) -> list[Span]:
    """Each takes the next sentence of its line for as long as it has at most `most_words`."""
    spans: list[Span] = []
    words = 0
    for start, end in sentence_spans(text):
        length = len(rough_words(text[start:end])) if most_words else 1
        if spans and words + length <= most_words and not text[spans[-1][1] : start].strip(" "):
            spans[-1], words = (spans[-1][0], end), words + length
        else:
            spans.append((start, end))
            words = length
    return spans
