"""A user's own style, from a description, from examples, or from a file."""

import math
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.source import Source
from fairseq_styletx.formats.lines import DEFAULT_ENCODING
from fairseq_styletx.formats.style_examples import read_style_examples
from fairseq_styletx.pipeline.constraints import keeps_its_sentences
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.storage.style import MOST_CHARACTERS, SUFFIX, Style, ready_styles
from fairseq_styletx.text.english.facts import PERMITTING
from fairseq_styletx.text.language import foreign_language, has_changed_language
from fairseq_styletx.text.overlap import kept_share
from fairseq_styletx.text.styles import style_name

# A name, a description, or a style's file.
Target = str | Path | Style
# A file, texts that have the style, or pairs of a text and its rewrite.
Examples = str | Path | Sequence[str] | Sequence[Sequence[str]]

# By difflib's ratio, from which a word is taken for a misspelling.
LIKENESS = 0.75
# Without it, a colourful style runs on and invents.
DESCRIBED_CLOSENESS = 0.5
# Both costs rise with the log-odds that a pair keeps a word: from this, by so much, up to that.
CLOSENESS, NOVELTY = (1.1, 0.45, 2.5), (0.6, 1.75, 5.0)
# A style may do what this share of its pairs do.
USUAL = 0.1


def names_a_file(to: Target) -> bool:
    return isinstance(to, Path) or (isinstance(to, str) and to.lower().endswith(SUFFIX))


def refuse_misspelling(name: str, styles: Sequence[str]) -> None:
    """A word such as "impolite" is like a style's name, but is meant."""
    word = style_name(name).replace("_", "")
    fitting = [style for style in styles if abs(len(style) - len(word)) <= 3]
    near = get_close_matches(word, fitting, 1, LIKENESS)
    if near and not word[2:].endswith(near[0]):
        raise InputError(
            f"unknown style {name!r}; did you mean {near[0]!r}? For a style of your own, use more "
            f"words, as in 'in a {name} tone'"
        )


def described_style(description: str) -> Style:
    """What a style in a user's own words may change is told from those words."""
    if not (any(map(str.isalpha, description)) and len(description) <= MOST_CHARACTERS):
        raise InputError(
            f"{description[:20]!r} is no style; name one, or describe it in up to "
            f"{MOST_CHARACTERS:,} characters"
        )
    if known := ready_styles().get(style_name(description)):
        return replace(known, instruction="", language="", pairs=[])
    may = [name for name, words in PERMITTING.items() if words.search(description)]
    may = ["drop_interjections", "grow", *may]
    return Style(" ".join(description.split()), closeness=DESCRIBED_CLOSENESS, may=may)


def own_style(
    to: Target, examples: Examples | None = None, encoding: str = DEFAULT_ENCODING
) -> Style:
    if not isinstance(to, Style):
        to = Style.load(to) if names_a_file(to) else described_style(str(to))
    return to if examples is None else _shown(to, _rows(examples, to.name, encoding))


def _rows(examples: Examples, name: str, encoding: str) -> list[list[str]]:
    if isinstance(examples, str | Path):
        return read_style_examples(Source(Path(examples), encoding=encoding), name)
    rows = [list(row) if isinstance(row, list | tuple) else [row] for row in examples]
    cells = [cell for row in rows for cell in row]
    are_texts = all(isinstance(cell, str) and cell.strip() for cell in cells)
    if not are_texts or set(map(len, rows)) not in ({1}, {2}):
        raise InputError(
            "the examples must all be texts, or all be pairs of a text and its rewrite"
        )
    return [[" ".join(str(cell).split()) for cell in row] for row in rows]


def _shown(style: Style, rows: list[list[str]]) -> Style:
    """The examples take the place of any that it had."""
    language = foreign_language(" ".join(row[0] for row in rows), ["en"]) or "en"
    style = replace(style, language=language, samples=[], pairs=[])
    if len(rows[0]) == 1:
        return replace(style, samples=[text for [text] in rows])
    may = list(dict.fromkeys([*style.may, *_permissions(rows)]))
    closeness, novelty = costs_of(rows)
    return replace(style, pairs=rows, may=may, closeness=closeness, novelty=novelty)


def costs_of(pairs: Sequence[Sequence[str]]) -> list[float]:
    """The closeness and the novelty. Left alone, a model rewords far more than most styles need."""
    shares = sorted(kept_share(*pair) for pair in pairs)
    # The closer pairs show what the style needs, and the others also their writers' whims.
    kept = min(max(shares[3 * len(shares) // 4], 0.01), 0.99)
    log_odds = math.log(kept / (1 - kept))
    return [
        round(min(max(even + slope * log_odds, 0), most), 1)
        for even, slope, most in (CLOSENESS, NOVELTY)
    ]


def _permissions(pairs: Sequence[Sequence[str]]) -> list[str]:
    def losses(*may: str) -> int:
        goal = Style("any", may=["drop_interjections", *may])
        return sum(
            not keeps_its_sentences(Request(a, goal.name, described=goal), b) for a, b in pairs
        )

    of_all, without_jibes = losses(), losses("drop_jibes")
    counts = {
        "translate": sum(has_changed_language(*pair) for pair in pairs) / 4,
        "drop_jibes": of_all - without_jibes,
        "drop_padding": without_jibes - losses("drop_jibes", "drop_padding"),
    }
    return [name for name, count in counts.items() if count >= USUAL * len(pairs)]
