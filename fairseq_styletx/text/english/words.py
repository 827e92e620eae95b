"""The English words that cutting text draws on."""

import re


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A full stop after one of these seldom ends a sentence.
ABBREVIATIONS = word_set(
    """
    approx appt apr apt assn asst aug ave avg blvd bros ca capt cf ch co col corp dec dept dr ed
    esp esq est etc excl ext feb fig fri gen gov hon hr hrs hwy inc incl jan jr jul jun lb lbs lt
    ltd max messrs mgmt mgr min mins misc mme mo mon mos mr mrs ms mt nov oct op orig oz pkg pp pres
    prof qty ref reg rep rev sec secs sen sep sept sgt sq sr sra st ste tbsp tel temp thu thur thurs
    tsp tue tues univ viz vol vs wed yr yrs
    """
)
# After a dot, one of these ends a file's name or a domain, whatever its case.
SUFFIXES = word_set(
    """
    avi bak bat bmp cfg com conf cpp css csv dat db dll dmg doc docx edu exe gif gov gz htm html ini
    io ipynb jpeg jpg js json jsonl md mkv mov net odt org pdf php png ppt pptx py rar rb rtf sh sql
    svg tex tiff tmp toml tsv txt wav webp xls xlsx xml yaml yml
    """
)
# With a capital, one of these starts a sentence even after an abbreviation.
OPENERS = word_set(
    """
    a after also an and anyway avoid but can could did do don't he her his how however i if it its
    my never no not nothing now our please she so thank thanks that the their then there these they
    this those very was we what when where who why would you your
    """
)
# Each joins two clauses.
CONJUNCTIONS = word_set("although and as because but since so though while yet")
# No line that is complete in itself ends with one of these.
LEADING_ON = CONJUNCTIONS | word_set(
    "a an are at by for from had has have in is my not of on or our than the to very was were with"
)
FUNCTION_WORDS = (OPENERS | LEADING_ON) - {"avoid"} | word_set("be been me them us will")
# What a corpus writes between underscores in place of something that it took out.
PLACEHOLDER_NAMES = word_set(
    "date email id link money name num number person phone place price time unk url user"
)
# Written with a capital wherever they stand.
CAPITALISED = word_set("i")
CURRENCY_NAMES = {
    name: sign
    for sign, names in {
        "$": "buck bucks dollar dollars",
        "£": "pound pounds quid",
        "€": "euro euros",
    }.items()
    for name in names.split()
}
# Without one of these, the number before it loses its sense.
UNITS = frozenset(CURRENCY_NAMES) | word_set(
    """
    % cents days feet hour hours hrs kg km miles min mins minutes months pence percent pesos rupees
    seconds weeks years yen yuan
    """
)
# A sentence of these alone says nothing that a formal text would.
INTERJECTIONS = word_set(
    """
    af ah alright anyway anyways argh aw bro bruh c'mon cmon damn dang dude duh eh ew ffs fml fr gah
    geez god gosh ha haha hahaha heh hehe hey hm honestly huh jeez jk kinda like lmao lmfao lol
    man meh ngl oh ok okay omfg omg oof oops phew rip rofl seriously sheesh sigh smh so tbh ugh uh
    um welp well whoa whoops woah wow wtf xd yay yeah yikes yo
    """
)
# A jibe of more than a few words starts with one of these; a request or a report seldom does.
JIBE_OPENERS = word_set("am are did do how is it nice oh that this u ur was were what who wow you")
# How a chat model declines. A rewrite may well apologise, so that alone is no sign.
REFUSAL = re.compile(
    r"""(?ix) \bas\ an\ (ai|language\ model)\b
    | \bi\b.{0,12}?(can.?t|cannot|unable\ to|not\ able\ to|won.?t|will\ not)
      \ (comply|fulfill?|rewrite|rephrase|(assist|help)(\ you)?\ with\ (that|this))"""
)
# How it talks about its answer.
CHATTER = re.compile(
    r"""(?ix) \b(rewritten|rephrased|(the|a|my|your)\ rewrite|(revised|requested)\ (text|style))\b
    | ^(sure|certainly|of\ course|here.?s|here\ is)\b[^:]{0,60}\b(text|version|style)\b[^:]{0,40}:
    | ^(text|style|rewrite):"""
)
