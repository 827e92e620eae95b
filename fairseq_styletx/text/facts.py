"""Giving a price, a time or a word back the spelling that its source has: 3pm for 3 p.m."""

import regex

from fairseq_styletx.text.edits import Edit, apply_edits
from fairseq_styletx.text.english.facts import AMERICAN
from fairseq_styletx.text.english.words import CURRENCY_NAMES
from fairseq_styletx.text.protected import protected_spans

_IN_WORDS = regex.compile(
    r"(?i)(?<![\w.,\p{Sc}])(?P<amount>\d[\d.,]*+) (?P<name>\L<names>)\b", names=CURRENCY_NAMES
)
_WORD = regex.compile(r"\b[a-zA-Z]{4,30}\b")
_SPELLING = regex.compile(r"\s|,(?=\d{3}\b)|[.:]00\b|(?<=\p{L})\.")
_NEXT_SENTENCE = regex.compile(r"\Z| (?!I\b|\p{L}+day\b|\p{Lu}{2})\p{Lu}")


def _value(fact: str) -> str:
    if match := _IN_WORDS.fullmatch(fact):
        fact = CURRENCY_NAMES[match["name"].lower()] + match["amount"]
    return _SPELLING.sub("", fact).lower()


def respelt(source: str, rewrite: str) -> str:
    """`rewrite`, with each fact of `source` that it spells otherwise as it was typed."""
    typed = [source[start:end] for start, end, kind in protected_spans(source) if kind == "fact"]
    spellings = {_value(fact): fact for fact in typed}
    spans = [(start, end) for start, end, kind in protected_spans(rewrite) if kind == "fact"]
    edits: list[Edit] = []
    for start, end in sorted([*spans, *(match.span() for match in _IN_WORDS.finditer(rewrite))]):
        found = rewrite[start:end]
        fact = spellings.get(_value(found))
        if fact is None or found in source or (edits and start < edits[-1].end):
            continue
        # The last dot of "3 p.m." may be its sentence's as well.
        if fact.endswith(".") and rewrite.startswith(".", end):
            end += 1
        elif found.endswith(".") and not fact.endswith(".") and _NEXT_SENTENCE.match(rewrite, end):
            end -= 1
        edits.append(Edit(start, end, rewrite[start:end], fact))
    rewrite = apply_edits(rewrite, edits)
    return apply_edits(rewrite, americanised(source, rewrite))


def americanised(source: str, rewrite: str) -> list[Edit]:
    """The edits that give the source's British words their spelling back."""
    typed, british = set(_WORD.findall(source.lower())), {}
    for word in sorted(typed):
        american = word
        for pattern, replacement in AMERICAN:
            american = pattern.sub(replacement, american)
        if american not in typed:
            british[american] = word
    return [
        Edit(found.start(), found.end(), found[0], found[0][0] + british[found[0].lower()][1:])
        for found in _WORD.finditer(rewrite)
        if british.get(found[0].lower(), " ")[0] == found[0][0].lower()
    ]
