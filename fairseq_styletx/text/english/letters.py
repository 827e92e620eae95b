"""The words by which the parts of an English message are known."""

import re

from fairseq_styletx.text.english.words import word_set

GREETINGS = (
    "good morning",
    "good afternoon",
    "good evening",
    "to whom it may concern",
    *word_set("dear hi hello hey heya hiya yo oi howdy morning afternoon evening greetings sup"),
)
_SIGN_OFFS = """
    all the best, best, best regards, best wishes, br, bye, cheers, cordially, cya, kind regards,
    later, laters, lots of love, love, many thanks, peace, regards, respectfully, rgds, see ya,
    see you, sincerely, sincerely yours, speak soon, ta, take care, talk soon, thank you, thanks,
    thanks a bunch, thanks a lot, thanks a million, thanks heaps,
    thanks again, thanks in advance, thanks so much, thnx, thx, ttyl, ty,
    warm regards, warmest regards, warmly, with kind regards, with thanks, xoxo, xx, yours,
    yours faithfully, yours sincerely, yours truly
"""
SIGN_OFFS = [phrase.strip() for phrase in _SIGN_OFFS.split(",")]
GROUPS = word_set("all both colleagues everybody everyone team")
MAIL_HEADERS = word_set("bcc cc date from reply-to sent subject to")
QUOTED_MAIL = re.compile(
    r"(?i)^(on\b.{5,200}\bwrote:|-{2,} ?(original|forwarded) message ?-{2,}|"
    r"begin forwarded message:)$"
)
DEVICE_NOTE = re.compile(r"(?i)^(sent from my \w+|get outlook for \w+)")
# A line that ends with one of these was broken for its length.
UNFINISHED = word_set("a an and but my not of or our than the their very your")
