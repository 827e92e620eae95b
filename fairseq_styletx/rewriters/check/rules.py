"""The faults that need no model to find. Each rule errs towards letting a rewrite pass."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from fairseq_styletx.pipeline.constraints import keeps_its_sentences
from fairseq_styletx.pipeline.problems import Problem
from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.rewriters.check.values import changed_values
from fairseq_styletx.text.english.facts import (
    ASKING,
    CONDITION,
    CONSEQUENCE,
    OWNERS,
    PROMISE,
    QUESTION,
    SPEAKER,
    TITLES,
)
from fairseq_styletx.text.english.words import CHATTER, FUNCTION_WORDS, INTERJECTIONS, REFUSAL
from fairseq_styletx.text.facts import americanised
from fairseq_styletx.text.language import has_changed_language
from fairseq_styletx.text.protected import prose_of
from fairseq_styletx.text.quantities import WORD, days
from fairseq_styletx.text.segmentation import fold
from fairseq_styletx.text.typography import is_title

# A rewrite may have this many words for each of the source's, and this many more.
LENGTH_RATIO, LENGTH_MARGIN = 2, 10
# A text of so few words says nothing that a sentence could be built on.
FRAGMENT_WORDS = 3

_QUOTED = regex.compile(r'(?<!\w)["“]([^"“”]{1,200}?)[.,]?["”](?!\w)')
_NAME = regex.compile(r"(?<=[\p{Ll}\d,] |\b(?:Mr|Mrs|Ms|Dr)\. )\p{Lu}\p{Ll}{2,}+\b")
_TITLED = regex.compile(r"(?i:\b(\L<titles>))\.? (?=\p{L})", titles=TITLES)
_COPULA = regex.compile(r"(?i) (is|are|was|means|stands for|refers to) ")


def _words(text: str) -> list[str]:
    return WORD.findall(fold(text).lower())


def _whole(kind: str, source: str, rewrite: str) -> Problem:
    return Problem.in_source(kind, source, (0, len(source)), rewrite)


def _commentary(request: Request, rewrite: str) -> Iterator[Problem]:
    source = request.text
    for pattern in (CHATTER, REFUSAL):
        if (found := pattern.search(rewrite)) and not pattern.search(source):
            yield Problem.in_rewrite("commentary", source, rewrite, found.span())
    old, new = len(_words(source)), len(_words(rewrite))
    most = (LENGTH_RATIO * old + min(LENGTH_MARGIN, 5 * old)) * (
        2 if "grow" in request.goal.may else 1
    )
    is_defined = (
        old <= FRAGMENT_WORDS
        and (copula := _COPULA.search(rewrite))
        and _words(rewrite[: copula.start()])[-old:] == _words(source)
    )
    if new > most or is_defined:
        yield _whole("invented", source, rewrite)


def _language(request: Request, rewrite: str) -> Iterator[Problem]:
    if has_changed_language(request.text, rewrite):
        yield _whole("language", request.text, rewrite)


def _markup(request: Request, rewrite: str) -> Iterator[Problem]:
    for start, end, kind in request.protected:
        if kind != "fact" and request.text[start:end] not in rewrite:
            yield Problem.in_source("markup", request.text, (start, end))


def _titles(request: Request, rewrite: str) -> Iterator[Problem]:
    source = request.text
    old, new = ({TITLES.get(word) for word in _words(text)} for text in (source, rewrite))
    for found in _TITLED.finditer(rewrite):
        is_title = len(found[1]) <= 3 and found[1].lower() != "doc"
        if is_title and TITLES[found[1].lower()] not in old:
            yield Problem.in_rewrite("name", source, rewrite, found.span(1))
    for found in _TITLED.finditer(source):
        is_title = found[1].istitle() and source[found.end()].isupper()
        if is_title and TITLES[found[1].lower()] not in new:
            yield Problem.in_source("name", source, found.span(1))


def _names(request: Request, rewrite: str) -> Iterator[Problem]:
    """German gives every noun a capital, and a title every word."""
    source = request.text
    if request.language != "en" or is_title(source):
        return
    stems = {word[:4] for word in _words(rewrite)} | {word[:3] for word in _words(rewrite)}
    dates = {mention.start for mention in days(source, request.language)}
    # A style's examples may show that a word such as "Thou" is to go.
    shown = set(request.goal.unwanted_words)
    for found in _NAME.finditer(prose_of(source)):
        word = found[0].lower()
        is_common = word in FUNCTION_WORDS | INTERJECTIONS | TITLES.keys() | shown
        if word[:4] not in stems and not is_common and found.start() not in dates:
            yield Problem.in_source("name", source, found.span())


def _quotations(request: Request, rewrite: str) -> Iterator[Problem]:
    for found in _QUOTED.finditer(request.text):
        is_sneer = "drop_jibes" in request.goal.may and found[1].islower()
        if not is_sneer and fold(found[1]).lower() not in fold(rewrite).lower():
            yield Problem.in_source("quotation", request.text, found.span(1))


def _spelling(request: Request, rewrite: str) -> Iterator[Problem]:
    for edit in americanised(request.text, rewrite):
        yield Problem.in_rewrite("spelling", request.text, rewrite, (edit.start, edit.end))


def _condition(request: Request, rewrite: str) -> Iterator[Problem]:
    if (found := CONSEQUENCE.search(request.text)) and not CONDITION.search(rewrite):
        yield Problem.in_source("condition", request.text, (found.start(), len(request.text)))


def _owned(text: str) -> set[tuple[str, str]]:
    return {(OWNERS[a], b) for a, b in pairwise(_words(text)) if a in OWNERS}


def _actor(request: Request, rewrite: str) -> Iterator[Problem]:
    source = request.text
    if (found := PROMISE.search(source)) and SPEAKER.isdisjoint(_words(rewrite)):
        yield Problem.in_source("actor", source, found.span())
    old, new = _owned(source), _owned(rewrite)
    for thing in sorted({thing for _, thing in old - new} & {thing for _, thing in new - old}):
        if place := regex.search(rf"(?i)\w+ {regex.escape(thing)}\b", source):
            yield Problem.in_source("actor", source, place.span())


def _lost(request: Request, rewrite: str) -> Iterator[Problem]:
    source = request.text
    is_question = QUESTION.match(source) and "drop_jibes" not in request.goal.may
    if (is_question and not ASKING.search(rewrite)) or not keeps_its_sentences(request, rewrite):
        yield _whole("lost", source, rewrite)


def broken_rules(request: Request, rewrite: str) -> list[Problem]:
    """A flipped opinion may take its facts with it, and a translation keeps no word."""
    rules = [_commentary, _markup]
    if "translate" not in request.goal.may:
        rules += [_language, _titles, _names]
        if not request.goal.by_meaning:
            rules += [changed_values, _quotations, _spelling, _condition, _actor, _lost]
    if rewrite == request.text:
        return []
    return list(dict.fromkeys(problem for rule in rules for problem in rule(request, rewrite)))
