"""Rules for what has a value: numbers, amounts, days and periods."""

from collections.abc import Iterator, Sequence

import regex

from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.text.english.facts import (
    BOUNDS,
    LESS,
    LIKE_DAYS,
    LIKE_NUMBERS,
    MORE,
    NEW_BOUND,
    PERIODS,
)
from fairseq_styletx.text.english.words import CURRENCY_NAMES
from fairseq_styletx.text.quantities import Mention, days, numbers

_UNIT = regex.compile(r"(?i)\+?[ -]?(?:(?:more|full|working|business|whole) )?(\p{L}++)")
_ORDINAL = regex.compile(r"(?i)(?:st|nd|rd|th)\b")
_BEFORE = regex.compile(r"(?ri)(\w++) (?:(?:the|this|next) )?")
_CURRENCY = regex.compile(r"(?i)\p{Sc}|\b\L<names>\b", names=CURRENCY_NAMES)
_MONEY = regex.compile(r"(?i)\b(usd|gbp|eur|cents?|pence|fiver|tenner|grand|lbs?)\b")


def _words(text: str) -> set[str]:
    return set(regex.findall(r"\p{L}+", text.lower()))


def _unit(text: str, number: Mention) -> str | None:
    found = _UNIT.match(text, number.end)
    return PERIODS.get(found[1].lower()) if found else None


def _is_date(text: str, mention: Mention) -> bool:
    return isinstance(mention.value, str) or bool(_ORDINAL.match(text, mention.end))


def _bound(text: str, mention: Mention) -> str | None:
    found = _BEFORE.match(text, 0, mention.start)
    return BOUNDS.get(found[1].lower()) if found else None


def _unmatched(own: Sequence[Mention], others: Sequence[Mention], other: str) -> Iterator[Mention]:
    values, words = {mention.value for mention in others}, _words(other)
    values |= {value for value, like in LIKE_NUMBERS.items() if like & words}
    values |= {LIKE_DAYS[word] for word in words & LIKE_DAYS.keys()}
    values |= {"today"} if "tonight" in values else set()
    return (mention for mention in own if mention.sure and mention.value not in values)


def _currencies(text: str) -> dict[str, tuple[int, int]]:
    found = _CURRENCY.finditer(text)
    return {CURRENCY_NAMES.get(m[0].lower(), m[0]): m.span() for m in found}


def changed_values(request: Request, rewrite: str) -> Iterator[Problem]:
    source, language = request.text, request.language
    old, new = ([*numbers(text, language), *days(text, language)] for text in (source, rewrite))

    def kind(text: str, mention: Mention) -> str:
        return "date" if _is_date(text, mention) or _unit(text, mention) else "amount"

    for lost in _unmatched(old, new, rewrite):
        # An insult's number is no fact: "a five-year-old could do it".
        is_spelt = not (source[lost.start].isdigit() or isinstance(lost.value, str))
        if not (is_spelt and "drop_jibes" in request.goal.may):
            yield Problem.in_source(kind(source, lost), source, lost[1:3])
    for added in _unmatched(new, old, source):
        yield Problem.in_rewrite(kind(rewrite, added), source, rewrite, added[1:3])
    for mention in new:
        same = [other for other in old if other.value == mention.value]
        if same and all(_differs(source, other, rewrite, mention) for other in same):
            yield Problem.in_rewrite(kind(rewrite, mention), source, rewrite, mention[1:3])
    typed = _currencies(source)
    for sign, span in _currencies(rewrite).items():
        if sign not in typed and not _MONEY.search(source):
            yield Problem.in_rewrite("amount", source, rewrite, span)


def _differs(source: str, old: Mention, rewrite: str, new: Mention) -> bool:
    """Whether the same value now counts something else, or bounds it otherwise."""
    unit, new_unit = _unit(source, old), _unit(rewrite, new)
    if unit and ((new_unit or unit) != unit or _is_date(rewrite, new)):
        return old.sure
    if _is_date(source, old):
        bounds = {_bound(source, old), _bound(rewrite, new)}
        return len(bounds) > 1 and None not in bounds
    added = NEW_BOUND.search(rewrite, max(new.start - 20, 0), new.start)
    return bool(added and not (MORE if added["more"] else LESS).search(source))
