"""Checking anyone's rewrite of a whole text, a passage at a time."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import islice, pairwise

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.problems import Assessment, Problem
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Check, Request
from fairseq_styletx.storage.style import Style
from fairseq_styletx.text.alignment import word_spans
from fairseq_styletx.text.passages import PASSAGE_WORDS, passage_spans
from fairseq_styletx.text.segmentation import has_word, sentence_spans

MOST_CHARACTERS = 10_000
# Up to so many words, a text is checked whole.
WHOLE_WORDS = 90


def _cuts(source: str, rewrite: str) -> list[tuple[int, int]]:
    """Where a passage starts in the source, and the sentence that answers to it in the rewrite."""
    cuts = [(0, 0)]
    if len(source.split()) > WHOLE_WORDS:
        old, new = word_spans(source), word_spans(rewrite)
        words = [source[a:b].lower() for a, b in old], [rewrite[a:b].lower() for a, b in new]
        blocks = SequenceMatcher(None, *words, autojunk=False).get_matching_blocks()
        anchors = [(old[a + n][0], new[b + n][0]) for a, b, size in blocks for n in range(size)]
        starts = [start for start, _ in sentence_spans(rewrite)]
        for start, _ in passage_spans(source, PASSAGE_WORDS)[1:] if anchors and starts else ():
            own, other = min(anchors, key=lambda anchor: abs(anchor[0] - start))
            nearest = min(starts, key=lambda place: abs(place - (other + start - own)))
            if nearest > cuts[-1][1]:
                cuts.append((start, nearest))
    return [*cuts, (len(source), len(rewrite))]


def _together(parts: Sequence[Assessment], starts: Sequence[int]) -> Assessment:
    problems = [
        p.shifted(at) for part, at in zip(parts, starts, strict=True) for p in part.problems
    ]
    chances = [part.confidence for part in parts if part.confidence is not None]
    return Assessment(problems, min(chances, default=None))


def check_texts(check: Check, pairs: Sequence[tuple[str, str]], goal: Style) -> list[Assessment]:
    attempts, starts = [], list[list[int]]()
    for source, rewrite in pairs:
        if max(len(source), len(rewrite)) > MOST_CHARACTERS:
            raise InputError(
                f"a text to check has over {MOST_CHARACTERS:,} characters; give it in parts"
            )
        starts.append([])
        cuts = _cuts(source, rewrite) if has_word(source) and rewrite.strip() else []
        for (start, first), (end, last) in pairwise(cuts):
            own = source[start:end]
            starts[-1].append(end - len(own.lstrip()))
            request = Request(own.strip(), goal.name, described=goal)
            attempts.append(Attempt(request, Candidate(rewrite[first:last].strip())))
    found = iter(check(attempts))
    return [
        _together(list(islice(found, len(own))), own) if own else _of_blank(*pair)
        for pair, own in zip(pairs, starts, strict=True)
    ]


def _of_blank(source: str, rewrite: str) -> Assessment:
    if not (has_word(source) or has_word(rewrite)):
        return Assessment([], 1.0)
    kind = "lost" if has_word(source) else "invented"
    return Assessment([Problem.in_source(kind, source, (0, len(source)), rewrite)], 0.0)
