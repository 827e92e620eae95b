"""Examples made from unpaired texts: noised sentences to restore, and real ones to judge."""

from collections.abc import Mapping, Sequence
from random import Random

from fairseq_styletx.data.noise.phrases import PhraseNoise
from fairseq_styletx.formats.corpus.examples import Example
from fairseq_styletx.formats.corpus.pairs import Direction

# These are shared among the styles and the directions.
MOST_SENTENCES, MOST_PAIRS = 60_000, 8000
# Where there are sentences to spare, this many are noised for each that is kept.
CHOICE = 5
# For each pair, so many real texts are shown as lacking the style.
JUDGED_SHARE = 0.12


def noised_pairs(noise: PhraseNoise, directions: Sequence[Direction], rng: Random) -> list[Example]:
    """As many for each direction, if it can be had: those whose noise fits its place best."""
    wanted, pairs = MOST_PAIRS // len(directions), []
    for other, style in directions:
        texts = noise.sentences[style]
        found = [
            (noised, text)
            for index, text in enumerate(texts[: CHOICE * wanted])
            if (noised := noise(style, index, other, rng))
        ]
        found.sort(key=lambda pair: -pair[0].fit)
        kept = found[: min(wanted, max(len(found) // 2, min(len(found), 200)))]
        pairs += [Example(noised.text, text, style, own_style=other) for noised, text in kept]
    return pairs


def judged_texts(
    texts: Mapping[str, Sequence[str]], directions: Sequence[Direction], count: int, rng: Random
) -> list[Example]:
    """Real texts offered as their own rewrites, into another style and into their own."""
    examples = []
    for own, style in directions:
        size = min(count // len(directions) + 1, len(texts[own]), len(texts[style]))
        for name in (own, style):
            drawn = rng.sample(texts[name], size)
            examples += [Example(text, text, style, name == style, name == style) for text in drawn]
    return examples
