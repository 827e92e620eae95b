"""The numbers and days that a text names, however it spells them."""

from functools import cache
from typing import NamedTuple

import regex
from babel import Locale, UnknownLocaleError
from text_to_num import Token, find_numbers

from fairseq_styletx.text.english.facts import DAYS, MAYBE_DAYS, MULTIPLES

# Those whose number words the library reads.
NUMBER_LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")
WORD = regex.compile(r"[\p{L}\d]++")

_DIGITS = regex.compile(
    r"(?i)(?<![\p{L}\d])(?P<number>\d{1,3}(?:,\d{3})++(?:\.\d{1,9})?|\d{1,30}+(?:\.\d{1,9}+)?)"
    r"(?: ?(?P<multiple>\L<multiples>)\b|(?P<m>m)\b)?",
    multiples=MULTIPLES,
)
_TOKEN = regex.compile(r"\p{L}++|[^\s-]")
# As in wd40, and the last two of a year.
_WITHIN = regex.compile(r"(?<=\p{L})\d{1,9}+|(?<=\b(?:19|20))\d\d\b")
# The minutes of a whole hour, no cents, and a digit that spells a sound.
_NO_NUMBER = regex.compile(r"(?i)(?<=\d:)00|[24](?:day|nite|night|mor+ow?|mrw|ever|get|gether)\b")


class Mention(NamedTuple):
    """One that is not `sure` may be an ordinary word."""

    value: float | str
    start: int
    end: int
    sure: bool = True


class _Word(Token):
    def __init__(self, word: str) -> None:
        self._word = word

    def text(self) -> str:
        return self._word


def numbers(text: str, language: str) -> list[Mention]:
    found = []
    for match in _DIGITS.finditer(text):
        if not _NO_NUMBER.match(text, match.start()):
            value = float(match["number"].replace(",", ""))
            value *= MULTIPLES.get((match["multiple"] or "").lower(), 1)
            found.append(Mention(round(value, 6), match.start(), match.end(), sure=not match["m"]))
            if len(match[0]) == 2 and match[0].isdecimal():
                found += [
                    Mention(c + value, match.start(), match.end(), False) for c in (1900, 2000)
                ]
            if match["m"]:  # Metres, minutes or millions.
                found.append(Mention(round(value * 1e6, 6), match.start(), match.end(), sure=False))
    found += [Mention(int(m[0]), m.start(), m.end(), False) for m in _WITHIN.finditer(text)]
    tokens = list(_TOKEN.finditer(text)) if language in NUMBER_LANGUAGES else []
    words = [_Word(token[0].lower()) for token in tokens]
    ends = {mention.end for mention in found}
    for number in find_numbers(words, language, 0) if words else ():
        start, end = tokens[number.start].start(), tokens[number.end - 1].end()
        if end not in ends:
            found.append(Mention(number.value, start, end, number.value > 1 + number.is_ordinal))
    return found


@cache
def _calendar(language: str) -> dict[str, str]:
    try:
        locale = Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        return {}
    names = {
        name.lower().rstrip("."): f"{kind} {number}"
        for kind, table in [("day", locale.days), ("month", locale.months)]
        for width in (["wide", "abbreviated"] if language == "en" else ["wide"])
        for number, name in table["format"][width].items()
    }
    plurals = {f"{name}s": day for name, day in names.items() if name.endswith("day")}
    return names | (plurals | DAYS if language == "en" else {})


def days(text: str, language: str) -> list[Mention]:
    calendar, found = _calendar(language), []
    for match in WORD.finditer(text):
        word = match[0].lower()
        if word in calendar:
            is_named = (
                match[0].istitle() and text[max(match.start() - 2, 0) : match.start()][:1].isalnum()
            )
            is_sure = word not in MAYBE_DAYS or is_named
            found.append(Mention(calendar[word], match.start(), match.end(), is_sure))
    return found
