"""Rewrites that models have really delivered, by the kind of fault that a rule finds in each."""

MISTAKES = [
    ("date", "formal", "cant do tmrw", "I cannot attend on Tuesday."),
    ("date", "formal", "pay within 15 days", "Please pay by the 15th."),
    ("date", "formal", "im out till the 19th", "I am out on the 19th."),
    ("amount", "formal", "we owe them 2.5k", "We owe them $2.500."),
    ("amount", "formal", "it cost like 12k", "It cost over $12,000."),
    (
        "condition",
        "formal",
        "lmk by wed, otherwise the offer's off",
        "Please reply by Wednesday, as the offer has been withdrawn.",
    ),
    (
        "condition",
        "polite",
        "Fix it by Friday or we close the account.",
        "Please fix it by Friday.",
    ),
    (
        "actor",
        "polite",
        "Damn, my mistake. I'll redo it tonight.",
        "Could you please redo it tonight?",
    ),
    ("actor", "polite", "Your warranty expired", "Our warranty has expired."),
    ("lost", "formal", "whats the capital of chad?", "The capital of Chad is Ndjamena."),
    ("invented", "formal", "k", "K is not a word in the English language."),
    ("invented", "formal", "jo smith", "Jo Smith is a very good singer."),
    ("name", "formal", "ask Priya and Tom about it", "Please ask Priya about it."),
    ("name", "formal", "ask jones about it", "Please ask Mr. Jones about it."),
    ("name", "informal", "Please contact Ms. Jones.", "get hold of mrs. jones"),
    ("quotation", "formal", 'just click "Got it, thanks!"', 'Simply click "Yes, thank you".'),
    (
        "spelling",
        "formal",
        "didnt realise the neighbours left",
        "I did not realize the neighbors left.",
    ),
    ("markup", "formal", r"\citet{kingma} got it", r"\citet{Kingma} achieved it."),
    (
        "commentary",
        "formal",
        "gotta go now, see you all soon",
        "Here is the formal version: I must go now.",
    ),
    (
        "language",
        "formal",
        "ich kann morgen leider nicht kommen",
        "Unfortunately, I will not be able to come.",
    ),
]
