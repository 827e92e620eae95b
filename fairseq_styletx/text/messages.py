"""The parts of an e-mail or a letter that are not its body."""

from collections.abc import Mapping
from typing import NamedTuple

import regex

from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.english.letters import (
    DEVICE_NOTE,
    GREETINGS,
    GROUPS,
    MAIL_HEADERS,
    QUOTED_MAIL,
    SIGN_OFFS,
)
from fairseq_styletx.text.english.words import FUNCTION_WORDS, INTERJECTIONS

# Of a signature, and of each of its lines.
SIGNATURE_LINES, SIGNATURE_WORDS = 8, 10

_LINE = regex.compile(r"(?m)^\ufeff?+[^\S\n]*+(\S[^\n]*?)[^\S\n]*+$")
_HEADER = regex.compile(r"(?i)\L<names>:(?:\s|$)", names=MAIL_HEADERS)
_GREETING = regex.compile(
    r"(?i)(?P<words>\L<greetings>)\b(?P<name>,?(?: [\w.'\u2019&/-]++,?){0,6}?)(?P<mark>[,:!]*+)$",
    greetings=GREETINGS,
)
_SIGN_OFF = regex.compile(
    (
        r"(?i)(?P<words>\L<sign_offs>)(?P<name>(?:,|"
        r" -) ?(?-i:\p{Lu}\w*+\.?(?: \p{Lu}\w*+)?))?(?P<mark>[,.!]*+)$"
    ),
    sign_offs=SIGN_OFFS,
)
_NAME = regex.compile(
    r"[-\u2013\u2014~] ?\p{L}[\w.]*+(?: \w++)?$|"
    r"\p{Lu}[\w.'\u2019-]*+(?: \p{Lu}[\w.'\u2019-]*+){0,3}(?<![.])$"
)
_ADDRESSED = regex.compile(r"\p{L}[\w.]*+(?: \p{Lu}[\w.]*+){0,2},$")
_POSTSCRIPT = regex.compile(r"(?i)p\.? ?s\b")
_SENTENCE = regex.compile(r"(?:\b\p{Ll}++\W++){3}.*[.!?]$")


class Message(NamedTuple):
    """`fixed` lines come back as typed. `courtesies` are the greeting and the sign-off."""

    fixed: list[Span]
    courtesies: list[Span]


def _is_greeting(line: str) -> bool:
    """ "Hey this is broken" opens like one."""
    found = _GREETING.match(line)
    words = found["name"].split() if found else []
    is_name = all(word[0].isupper() or word in ("and", "&", "or") for word in words)
    return bool(found) and (is_name or len(words) <= 1 + 2 * found["mark"].startswith((",", ":")))


def is_a_name(line: str) -> bool:
    """Two to four words with capitals, none of them a common one."""
    words = line.split()
    common = FUNCTION_WORDS | INTERJECTIONS | {*GREETINGS, "up", "off", "out"}
    return (
        len(words) > 1
        and all(word[0].isupper() and not word[1:].isupper() for word in words)
        and bool(_NAME.match(line))
        and common.isdisjoint(word.lower() for word in words)
    )


def _is_signature(lines: list[str]) -> bool:
    return len(lines) <= SIGNATURE_LINES and not any(
        len(line.split()) > SIGNATURE_WORDS * (1 + ("|" in line)) or _SENTENCE.search(line)
        for line in lines
    )


def _history(lines: list[str], first: int) -> int:
    """The line from which all is an earlier message, without marks to say so."""
    for number in range(first, len(lines)):
        following = lines[number + 1] if number + 1 < len(lines) else ""
        if QUOTED_MAIL.match(lines[number]) and not following.startswith(">"):
            return number
        if _HEADER.match(lines[number]) and _HEADER.match(following):
            return number
    return len(lines)


def message_parts(text: str) -> Message:
    """A text of one line has none."""
    found = list(_LINE.finditer(text))
    lines = [match[1] for match in found]
    if len(lines) < 2:
        return Message([], [])
    first = next((n for n, line in enumerate(lines) if not _HEADER.match(line)), len(lines))
    last = _history(lines, first)
    attributions = [n for n in range(first, last) if QUOTED_MAIL.match(lines[n])]
    own = [
        n
        for n in range(first, last)
        if not (lines[n].startswith(">") or n in attributions or DEVICE_NOTE.match(lines[n]))
    ]
    greeting = [n for n in own[:1] if _is_greeting(lines[n])]
    addressed = [n for n in own[:1] if not greeting and _ADDRESSED.match(lines[n]) and len(own) > 2]
    is_mail = bool(first or greeting or addressed or attributions or last < len(lines))
    ending = own[
        1 : next((i for i, n in enumerate(own) if i and _POSTSCRIPT.match(lines[n])), None)
    ]
    sign_off, signature = _closing(lines, ending, is_mail)
    body = set(own) - {*greeting, *addressed, *sign_off, *signature}
    if not (is_mail or sign_off or signature):
        return Message([], [])
    courtesies = [*greeting, *sign_off]
    fixed = [n for n in range(len(lines)) if n not in body and n not in courtesies]
    return Message(*([found[n].span(1) for n in part] for part in (fixed, courtesies)))


def _closing(lines: list[str], own: list[int], is_mail: bool) -> tuple[list[int], list[int]]:
    """The sign-off's line, and the signature's."""
    dashes = next((place for place, n in enumerate(own) if lines[n] == "--"), len(own))
    own, below = own[:dashes], own[dashes:]
    places = range(max(len(own) - SIGNATURE_LINES - 1, 0), len(own))
    for place in reversed(places):
        rest = [lines[n] for n in own[place + 1 :]]
        is_signed = rest and (lines[own[place]].endswith(",") or _NAME.match(rest[0]))
        # What follows a signature, such as a legal notice, is not the writer's prose either.
        if (
            _SIGN_OFF.match(lines[own[place]])
            and (is_mail or is_signed)
            and _is_signature(rest[:1])
        ):
            return [own[place]], own[place + 1 :] + below
    for place in places if is_mail else ():
        line, rest = lines[own[place]], [lines[n] for n in own[place:]]
        is_list = line.startswith("- ") and len(rest) > 1
        is_bare = len(rest) == 1 and line.isalpha()
        if place and (_NAME.match(line) or is_bare) and not is_list and _is_signature(rest):
            return [], own[place:] + below
    return [], below


def with_courtesy(line: str, courtesies: Mapping[str, str]) -> str:
    """A greeting or a sign-off in a style's own words. Those that end in a space need a name."""
    found = _SIGN_OFF.match(line) or _GREETING.match(line)
    if not found:
        return line
    words, name = found["words"].lower(), found["name"] or ""
    addressed = name.strip(" ,")
    if (whole := f"{words} {addressed}".strip().lower()) in courtesies:
        return f"{courtesies[whole]},"
    if found.re is _SIGN_OFF:
        return f"{courtesies[words]}{name}" if words in courtesies else line
    if addressed.lower() == "there":
        return f"{courtesies[words]}," if words in courtesies else line
    if f"{words} " not in courtesies or not addressed:
        return line
    # What the style knows after one greeting, such as "guys", is no name after another either.
    for greeting in sorted(GREETINGS):
        if known := courtesies.get(f"{greeting} {addressed.lower()}"):
            return f"{known},"
    is_name = addressed.isalpha() and addressed.islower() and addressed not in GROUPS
    return f"{courtesies[f'{words} ']}{addressed.title() if is_name else addressed},"
