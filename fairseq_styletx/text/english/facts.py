"""How English states facts, for comparing a rewrite with its source."""

import re

from fairseq_styletx.text.english.words import word_set


def _named(groups: dict[str, str]) -> dict[str, str]:
    return {word: name for name, words in groups.items() for word in words.split()}


# Chat spellings of days, beside those that the calendar library knows.
DAYS = _named(
    {
        "day 1": "tues",
        "day 2": "weds",
        "day 3": "thur thurs",
        "month 9": "sept",
        "today": "today 2day tdy todays",
        "tonight": "tonight tonite 2nite 2night tnite tn tonights",
        "tomorrow": (
            "tomorrow tmrw tmr tmw tmro tmrow tomoz tomo tomorow tommorow tommorrow 2moro "
            "2morrow 2mrw tomorrows"
        ),
        "yesterday": "yesterday yday yest ystrdy yesturday yesterdays",
    }
)
# These may be days, or something else, so they prove no change but can account for one.
MAYBE_DAYS = word_set("mar march may sat sun tn wed mon jan august april june")
LIKE_DAYS = _named(
    {
        "tonight": "evening night",
        "today": "morning afternoon evening eod day days nowadays now currently",
    }
)
PERIODS = _named(
    {
        "second": "s sec secs second seconds",
        "minute": "min mins minute minutes",
        "hour": "h hr hrs hour hours",
        "day": "d day days",
        "week": "wk wks week weeks",
        "month": "mo mos mth mths month months",
        "year": "y yr yrs year years yo",
    }
)
MULTIPLES = {
    "k": 1e3,
    "grand": 1e3,
    "thousand": 1e3,
    "mil": 1e6,
    "million": 1e6,
    "bn": 1e9,
    "billion": 1e9,
    "hundred": 100,
    "dozen": 12,
}
# Words that can account for a number, and are often none.
LIKE_NUMBERS = {
    0: word_set("no none nothing zero"),
    1: word_set("a an one first once single"),
    2: word_set("to too couple second twice both double pair few"),
    3: word_set("triple thrice"),
    4: word_set("for quarter"),
    5: word_set("fiver"),
    7: word_set("clock constantly always week"),
    10: word_set("tenner decade"),
    12: word_set("dozen noon midday midnight"),
    14: word_set("fortnight"),
    24: word_set("clock constantly always day"),
    30: word_set("half"),
    50: word_set("half"),
    100: word_set(
        "completely entirely absolutely totally fully certainly definitely wholeheartedly century"
    ),
    1000: word_set("grand"),
}
# What stands before a day or an amount, by how it bounds it.
BOUNDS = _named(
    {
        "by": "by before until till til untill within b4",
        "on": "on",
        "from": "after from since starting",
    }
)
MORE = re.compile(
    r"(?i)\b(over|more than|at least|above|exceed\w*|excess of|upwards? of|min(imum)?|"
    r"plus|or more|older|longer|past|beyond)\b|[+>]"
)
LESS = re.compile(
    r"(?i)\b(under|less than|fewer than|at most|up ?to|below|max(imum)?|tops|or less|"
    r"within|not (even|exceed)|no more|barely|younger|cap\w*|limit\w*)\b|<"
)
NEW_BOUND = re.compile(
    r"(?i)(?<!no )\b(?:(?P<more>over|more than|at least)|under|less than|fewer than|at most) \W?$"
)
CONSEQUENCE = re.compile(
    r"(?i)\b(otherwise|unless|or else|failing which|or (i|we|they)(?= (?!can|could|might|may)|'))\b"
)
CONDITION = re.compile(
    r"(?i)\b(if|unless|otherwise|or|else|should|provided|failing|failure|until|except|"
    r"without|case|event|avoid|prevent|long as|only|alternatively|apart|aside)\b"
)
PROMISE = re.compile(
    r"(?i)\b(i['\u2019]ll|i will|i shall|i['\u2019]?m gonna|i['\u2019]?m going to)\b"
)
SPEAKER = word_set("i me my we us our im ill ive")
OWNERS = _named({"speaker": "my our", "reader": "your ur"})
TITLES = _named(
    {"mr": "mr mister", "mrs": "mrs", "ms": "ms", "dr": "dr doctor doc", "prof": "prof professor"}
)
ASKING = re.compile(
    r"(?i)\?|\b(ask\w*|wonder\w*|[ei]nquir\w*|know|please|pls|kindly|would|grateful|"
    r"advise|request\w*|whether|suggest\w*|perhaps|seek\w*|looking|curious|unsure|"
    r"question)\b"
)
QUESTION = re.compile(
    r"(?i)^\W*(wh(at|o|en|ere|y|ich)s?|how|is|are|does|do|did|can|could|will|would|"
    r"should)\b[^.!]*\?+\W*$"
)
# What turns a British spelling into the American one.
AMERICAN = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"(?<=\w{3})([iy])s(?=e|ing|ation)", r"\1z"),
        (r"(?<=\w{3})our", "or"),
        (r"(?<=\w\w[tb])re(?=s?$)", "er"),
        (r"(?<=\w{3}el)l(?=ed|ing|er|ous)", ""),
        (r"(?<=lic|def|off)ence", "ense"),
        (r"(?<=\w{3}og)ue", ""),
        (r"(?<=program)me", ""),
        (r"^grey", "gray"),
        (r"^cheque", "check"),
        (r"^tyre", "tire"),
    ]
]
# What a described style may do, by the words of its description.
PERMITTING = {
    "drop_padding": re.compile(
        r"(?i)short|concise|brief|summar|terse|telegra|headline|tl;?dr|fewer words"
    ),
    "add_lines": re.compile(r"(?i)\blist\b|bullet|\bsteps\b|verse|poem|haiku|limerick"),
    "translate": re.compile(
        r"(?i)translat|^(in(to)? )?(french|german|spanish|italian|portuguese|dutch|czech|"
        r"japanese|korean|chinese|arabic|english)$"
    ),
}
