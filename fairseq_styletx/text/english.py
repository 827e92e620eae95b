"""The English words that cutting text draws on. Other languages go by Unicode's properties."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# A full stop after one of these seldom ends a sentence.
ABBREVIATIONS = _words(
    """
    approx appt apr apt assn asst aug ave avg blvd bros ca capt cf ch co col corp dec dept dr ed
    esp esq est etc excl ext feb fig fri gen gov hon hr hrs hwy inc incl jan jr jul jun lb lbs lt
    ltd max messrs mgmt mgr min mins misc mme mo mon mos mr mrs ms mt nov oct op orig oz pkg pp pres
    prof qty ref reg rep rev sec secs sen sep sept sgt sq sr sra st ste tbsp tel temp thu thur thurs
    tsp tue tues univ viz vol vs wed yr yrs
    """
)
# With a capital, one of these starts a sentence even after an abbreviation.
OPENERS = _words(
    """
    a after also an and anyway avoid but can could did do don't he her his how however i if it its
    my never no not nothing now our please she so thank thanks that the their then there these they
    this those very was we what when where who why would you your
    """
)
# Each joins two clauses.
CONJUNCTIONS = _words("although and as because but since so though while yet")
# No line that is complete in itself ends with one of these.
LEADING_ON = CONJUNCTIONS | _words(
    "a an are at by for from had has have in is my not of on or our than the to very was were with"
)
FUNCTION_WORDS = (OPENERS | LEADING_ON) - {"avoid"} | _words("be been me them us will")
# What a corpus writes between underscores in place of something that it took out.
PLACEHOLDER_NAMES = _words(
    "date email id link money name num number person phone place price time unk url user"
)
# Written with a capital wherever they stand.
CAPITALISED = _words("i")
