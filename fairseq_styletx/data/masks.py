"""Hiding stretches of a sentence, for a teacher to fill in."""

from collections.abc import Iterable, Sequence
from random import Random

from fairseq_styletx.data.sentence import Stretch, Words
from fairseq_styletx.data.span_noise import marked_spans
from fairseq_styletx.data.vocabulary import BOS

# No source has a start token, so its id is free to stand for a gap.
MASK = BOS
# How many neighbours go with a style span in training. Negations and auxiliaries mostly precede.
WIDENINGS_BEFORE, WIDENINGS_AFTER = (0, 0, 1, 1, 2, 3), (0, 0, 0, 1, 1, 2)
RANDOM_GAP_CHANCE, LONGEST_RANDOM_GAP = 0.3, 3
ONE_GAP_CHANCE = 0.15


def masked(words: Words, gaps: Iterable[Stretch]) -> Words:
    """`words` with one mask for each gap. Gaps may be empty, and those that touch become one."""
    result: Words = []
    done = 0
    for start, end in sorted(gaps):
        if start > done or not result:
            result += [*words[done : max(start, 0)], (MASK,)]
        done = max(done, end)
    return result + words[done:]


def mask_phrases(words: Words, marks: Sequence[bool], rng: Random) -> Words:
    """Hide each marked span with some of its neighbours, so that a whole phrase can go."""
    gaps = [
        (start - rng.choice(WIDENINGS_BEFORE), end + rng.choice(WIDENINGS_AFTER))
        for start, end in marked_spans(marks, single_words=False)
    ]
    if not gaps or rng.random() < RANDOM_GAP_CHANCE:
        start = rng.randrange(len(words))
        gaps.append((start, start + rng.randint(0, LONGEST_RANDOM_GAP)))
    if rng.random() < ONE_GAP_CHANCE:
        gaps = [(min(start for start, _ in gaps), max(end for _, end in gaps))]
    return masked(words, gaps)
