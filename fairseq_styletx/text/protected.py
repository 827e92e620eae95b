"""The spans within a text that are not prose, and that every rewrite must keep as they are.

No pattern here can fail twice over the same long stretch, so a search takes linear time.
"""

import html
from collections.abc import Iterable
from typing import Literal, NamedTuple

import regex

from fairseq_styletx.text.characters import UNSPACED
from fairseq_styletx.text.english.words import ABBREVIATIONS, OPENERS, PLACEHOLDER_NAMES, SUFFIXES

# A "block" parts the prose on its two sides. A "mark" dresses words and is read past.
# A "name" stands for a word that no model can spell. A "fact" is one that a model may read.
Kind = Literal["block", "mark", "name", "fact"]


class Protected(NamedTuple):
    start: int
    end: int
    kind: Kind


_W = rf"[\w--[{UNSPACED}]]"
_LETTER = rf"[\p{{L}}--[{UNSPACED}]]"
_ATTRIBUTES = r"""(?:"[^"<\t]*+"|[^<>\t])*+"""
_BLOCK_TAGS = """address|article|aside|blockquote|body|br|button|caption|dd|details|div|dl|dt
    |figcaption|figure|footer|form|h[1-6]|head|header|hr|html|li|main|nav|ol|option|p|section
    |summary|table|tbody|td|tfoot|th|thead|title|tr|ul"""
_INLINE_TAGS = "a|abbr|b|big|cite|del|em|font|i|ins|mark|q|s|small|span|strike|strong|sub|sup|u"
# Any character, short of a tab or a blank line.
_INLINE = r"(?:(?!\n\ *+\r?\n)[^\t])"
_BRACES = r"\{(?:[^{}\t]|\{(?:[^{}\t]|\{[^{}\t]*+\})*+\})*+\}"
# A LaTeX command whose argument is a key or a path.
_REFERENCE = (
    r"\\(?:[a-z]{0,6}(?:[cC]ite[a-z]{0,6}|ref)|label|url|input|begin|end|texttt)\*?"
    r"(?:\[[^\[\]\t]{0,80}\]){0,2}\{"
)
_TARGET = r"(?:\((?:[^()\t\n]|\([^()\t\n]*+\))*+\)|\[[^\[\]\t\n]*+\])"
_ADDRESS = rf"""[^\s<>"`|\[\]()\p{{Cc}}\p{{So}}\u2018-\u201f\u3000-\u303f\uff00-\uffef{UNSPACED}]"""
# An address leaves out the punctuation that follows it.
_PATH = rf"(?:[.,;:!?'*]{{0,9}}+(?!&quot;|&[lg]t;)(?:{_ADDRESS}|\({_ADDRESS}*+\)))*+"
ENTITY = r"&(?:[a-zA-Z][a-zA-Z\d]{1,30}|\#\d{1,7}|\#[xX][\da-fA-F]{1,6});"
_AMOUNT = r"\d++(?:[.,'\u00a0\u202f]\d++){0,6}+"
_CURRENCY = "AUD|BRL|CAD|CHF|CNY|DKK|EUR|GBP|HKD|INR|JPY|KRW|MXN|NOK|NZD|PLN|RUB|SEK|SGD|USD|ZAR"
_HALF_DAY = rf"(?i:\ ?[ap](?:\.m\.?|m)(?!{_W}))"

_SPAN = regex.compile(
    rf"""
    (?P<block>
        <!--.*?(?:-->|\Z) | <!\[CDATA\[.*?(?:\]\]>|\Z) | <[!?][a-zA-Z]{_ATTRIBUTES}>
      | (?i:<(?P<raw>pre|script|style|svg)(?=[\s>]){_ATTRIBUTES}>.*?(?:</(?P=raw)>|\Z))
      | (?i:</?(?:{_BLOCK_TAGS})(?=[\s/>]){_ATTRIBUTES}>)
    )
  | (?P<mark>
        \x1b\[[0-?]*+[\ -/]*+[@-~] | \x1b\][^\x07\x1b]*+(?:\x07|\x1b\\) | \x1b[(]?[0-~]
      | </[a-zA-Z]{_ATTRIBUTES}> | (?i:<(?:{_INLINE_TAGS})(?=[\s/>]){_ATTRIBUTES}>)
      | \[/?(?:[bisu]|color|quote|size|url)(?:=[^\[\]\s]*+)?\]
      | \]{_TARGET} | (?!{_REFERENCE})\\[a-zA-Z]++\{{ | (?!{_REFERENCE})\\[nrt](?![a-z]*+\\)
      | \\[\\`*_{{}}\[\]()\#|<>$"]
    )
  | (?P<name>
        (?i:<(?P<code>code|kbd|samp|tt)(?=[\s>]){_ATTRIBUTES}>{_INLINE}*?
            (?:</(?P=code)>|(?!{_INLINE})))
      | <[a-zA-Z@\#%]{_ATTRIBUTES}> | {_REFERENCE}[^{{}}\t]*+\}}
      # Some tokenisers write quotation marks as `` and ''.
      | (?<!`)(?!``[^`]*?'')(?P<ticks>`{{1,3}}+)(?!`){_INLINE}+?(?<!`)(?P=ticks)(?!`)
      | !\[[^\[\]\t]*+\]{_TARGET} | \[\[[^\[\]\t\n]*+\]\] | \[[^\[\]\t\n]{{1,40}}+\](?!{_TARGET})
      | [$\#%]?{_BRACES} | \$\([^()\t\n]*+\) | \$\$[^$\t]++\$\$
      | (?<!{_W})\$[a-zA-Z_]\w*+ | (?<!{_W})(?P<sign>[%@\#])[a-zA-Z_]\w*+(?P=sign)
      | (?<!\d)%(?:\(\w++\)|\d\$)?[-+0]?\d{{0,2}}(?:\.\d)?[sdifrx@](?!{_W})
      | (?<![a-zA-Z])(?:[a-zA-Z]{{2,12}}+://|mailto:|www\.){_PATH}
      | (?<![{_W}.+-])[{_W}.+-]++@{_W}++(?:(?:-|\.(?!\p{{Lu}}\p{{Ll}})){_W}++)*+
      | (?<!{_W})(?:[@\#]|--(?<!\S--)){_LETTER}{_W}*+(?:-{_W}++)*+
      | (?<![{_W}/.\\])(?:[a-zA-Z]:\\|\\\\|~/|\.\.?/|/(?={_LETTER}{_W}*+[/.]{_W})){_PATH}
      | (?<!\S)\.(?:[a-z]{{2,}}+|[A-Z]{{2,}}+)(?!{_W})(?<!\ \.(?i:\L<openers>))
      | (?<!\w):[a-z][a-z_\d]++:(?!\w) | (?<!\S):[a-z]{{3}}{_W}*+ | -[LR][RSC]B-
      | (?<!{_W})(?:
            __[a-z\d]++__ | __[A-Z\d]++(?:_[A-Z\d]++)*+__ | _(?:[A-Z]++|\L<placeholders>)_
          | {_W}++\(\)
        )(?!{_W})
    )
  | (?P<fact>
        (?<!{_W})(?:[A-Z]{{1,2}}(?=\$))?\p{{Sc}}\ ?\.?{_AMOUNT}(?:(?:[kKmMB]|bn)(?!{_W}))?
            (?:[-\u2013]{_AMOUNT})?
      | \p{{Sc}}{_AMOUNT}
      | (?<!{_W})(?:
            (?:{_CURRENCY}|Rs\.?)\ ?{_AMOUNT}
          | {_AMOUNT}(?:\ ?(?:\p{{Sc}}(?!\ ?\d)|(?:{_CURRENCY})(?!{_W})))
          | \d\d?:\d\d(?::\d\d)?(?!\d){_HALF_DAY}? | \d\d?(?:\.\d\d)?{_HALF_DAY}
          | \d{{1,4}}(?P<stroke>[-/.])\d{{1,4}}(?:(?P=stroke)\d++)++
          | \#\d\d++
          | {_LETTER}(?:\.{_LETTER}(?!{_W}))++\.?
        )
    )
  | (?P<entities>(?:(?<!{_W}){_W}++)?(?:{ENTITY}{_W}*+)++)
  | (?P<dotted>(?<![{_W}/\\-])[{_W}--_][{_W}/\\-]*+(?:\.{_W}[{_W}/\\-]*+)++)
  | (?P<joined>(?<![{_W}--_])[{_W}--_]++(?:_++[{_W}--_]++)++)
  | (?P<emphasis>\*++|_++|~~++)
  | (?P<bracket>(?<![:;=]-?)[\[\]{{}}])
    """,
    regex.VERBOSE | regex.DOTALL | regex.V1,
    placeholders=PLACEHOLDER_NAMES,
    openers=OPENERS,
)
# Most sentences have none of these, and are spared the search.
_SIGN = regex.compile(r"[^\p{L} ,.!?'\u2019]|\.\w")
_ENTITY = regex.compile(ENTITY)
_QUERY = regex.compile(rf"(?V1)(?=:\d|\?\w++=|[\#%=&+~]\w)(?!{ENTITY}){_PATH}")
_DIGIT_THEN_LETTER = regex.compile(r"\d(?!st|nd|rd|th|x|[ap]m)[a-z]{1,2}")
_STARRED_OUT = regex.compile(r"(?<=(?<!\w)\w\w?)")


def protected_spans(text: str) -> list[Protected]:
    """In order, and none overlapping."""
    spans: list[Protected] = []
    place, is_emphasised = 0 if _SIGN.search(text) else len(text), False
    while match := _SPAN.search(text, place):
        start, place = match.span()
        if match["entities"]:
            spans += _entities(match)
        elif match["dotted"]:
            spans += _dotted(match[0], start)
            if spans and spans[-1][1:] == (place, "name") and (rest := _QUERY.match(text, place)):
                place = rest.end()
                spans[-1] = spans[-1]._replace(end=place)
        elif match["emphasis"]:
            before, after = text[start - 1 : start] or " ", text[place : place + 1] or " "
            opens = not (before.isalnum() or after.isspace())
            closes = not (before.isspace() or after.isalnum())
            # A rating such as 5* and a word such as f*** are prose, as are faces such as -_-
            if not is_emphasised and (_STARRED_OUT.match(text, start) or before in ":;-^>"):
                closes, opens = False, opens and after.isalnum()
            is_unspaced = not (before + after).isascii() and len(match[0]) > 1
            if opens or closes or is_unspaced:
                spans.append(Protected(start, place, "mark"))
                is_emphasised = opens and not (closes and is_emphasised)
        elif match["block"]:
            spans.append(Protected(start, place, "block"))
        elif match["mark"] or match["bracket"]:
            spans.append(Protected(start, place, "mark"))
        else:
            spans.append(Protected(start, place, "fact" if match["fact"] else "name"))
    return spans


def _entities(match: regex.Match) -> list[Protected]:
    """A word that is spelt with entities is kept whole. Any other entity is a mark."""
    if html.unescape(match[0]).replace("\u2019", "'").replace("'", "", 1).isalnum():
        return [Protected(match.start(), match.end(), "fact")]
    entities = _ENTITY.finditer(match.string, *match.span())
    return [Protected(entity.start(), entity.end(), "mark") for entity in entities]


def _dotted(run: str, start: int) -> list[Protected]:
    """The domains and file names in a run of words and dots, some of which may end sentences."""
    groups: list[list[str]] = []
    for part in run.split("."):
        if groups and not _lacks_a_space(groups[-1][-1], part):
            groups[-1].append(part)
        else:
            groups.append([part])
    spans = []
    for group in groups:
        name = ".".join(group)
        is_decimal = len(group) == 2 and name[0].isdigit() and group[1][0].isdigit()
        if len(group) > 1 and not is_decimal:
            spans.append(Protected(start, start + len(name.rstrip("-_")), "name"))
        elif len(group) == 1:
            spans += [Protected(start + a, start + b, k) for a, b, k in protected_spans(name)]
        start += len(name) + 1
    return spans


def _lacks_a_space(left: str, right: str) -> bool:
    """Whether the dot between two words ends a sentence or an abbreviation, not part of a name."""
    word = right.lower()
    if word in SUFFIXES or _DIGIT_THEN_LETTER.fullmatch(word):
        return False
    if right[0].isdigit():
        return left.isalpha() and left[1:].islower() and len(left) > 2
    # Most words of two letters are also some country's domain.
    is_opener = word in OPENERS and (len(word) > 2 or word in ("i", "we"))
    return is_opener or right.partition("-")[0].istitle() or left.lower() in ABBREVIATIONS - {"co"}


def masked(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """A text of the same length, with each span's characters replaced by the one given."""
    pieces, done = list[str](), 0
    for start, end, filler in spans:
        pieces += text[done:start], filler * (end - start)
        done = end
    return "".join([*pieces, text[done:]])


def prose_of(text: str) -> str:
    """The text with spaces in place of its protected spans."""
    return masked(text, ((start, end, " ") for start, end, _ in protected_spans(text)))


def without_markup(text: str) -> str:
    """The text as it reads: no tags or emphasis, and its entities spelt out."""
    pieces, done = list[str](), 0
    for start, end, kind in protected_spans(text):
        span = text[start:end]
        if kind != "name" and _ENTITY.search(span) and span[0] not in "<]":
            span = html.unescape(span)
        elif kind in ("block", "mark"):
            # Two words that only a mark parts stay two.
            span = " " * (text[start - 1 : start].isalnum() and text[end : end + 1].isalnum())
        pieces += text[done:start], span
        done = end
    return "".join([*pieces, text[done:]])
