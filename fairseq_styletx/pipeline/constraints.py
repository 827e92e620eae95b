"""What a candidate must keep of its source and must not add to it, whoever proposed it."""

from collections import Counter
from itertools import pairwise

import regex

from fairseq_styletx.pipeline.protocols import Candidate, Request
from fairseq_styletx.text.alignment import edits_between, undo_edits
from fairseq_styletx.text.blocks import BLOCK_MARKS
from fairseq_styletx.text.coverage import drops_a_sentence
from fairseq_styletx.text.edits import apply_edits
from fairseq_styletx.text.facts import respelt
from fairseq_styletx.text.phrases import occurrences
from fairseq_styletx.text.protected import Protected, protected_spans
from fairseq_styletx.text.segmentation import has_prose, has_word
from fairseq_styletx.text.typography import in_keeping, retokenised

# Tabs, line breaks, what a broken token decodes to, the makings of markup, and two scripts' stops.
_NOT_PROSE = regex.compile(
    r"[\p{Cc}\u2028\u2029\ufffd`|\\]|[.!?][。\uff01\uff1f]|[。\uff01\uff1f][.!?]"
)
_LIST_MARKS = regex.compile(r"(?:^|\n++)(?:[-*•] |\d\d?[.)] )?")
# A heading or a label may gain so many words.
FRAGMENT_GROWTH = 2
_FACE = regex.compile(r"[:;=]['-]?[()]++|(?<!\S)[()][:;](?!\S)")


def keeps_its_words(request: Request, text: str) -> bool:
    """Whether the text has each kept phrase as often as the source does."""
    if not request.kept:
        return True
    phrases = [request.text[start:end].lower() for start, end in request.kept]
    found = Counter(phrase for phrase, _, is_whole in occurrences(text, phrases) if is_whole)
    return Counter(phrases) <= found


def keeps_its_spans(request: Request, text: str) -> bool:
    """Whether the protected spans are the source's, in order. Only a fact may be new: $40."""
    wanted = [request.text[start:end] for start, end, _ in request.protected]
    spans = [
        s for s in protected_spans(text) if s.kind != "fact" or text[s.start : s.end] in wanted
    ]
    if [text[start:end] for start, end, _ in spans] != wanted:
        return False
    return all(
        has_word(text[new[0].end : new[1].start])
        for old, new in zip(pairwise(request.protected), pairwise(spans), strict=True)
        if _dress_words(request.text, *old)
    )


def _dress_words(text: str, left: Protected, right: Protected) -> bool:
    """Whether two marks enclose words, as a link's or an emphasis's do."""
    inside = text[left.end : right.start]
    return left.kind == right.kind == "mark" and inside[:1].isalnum() and inside == inside.strip()


def _unclosed_brackets(text: str) -> int:
    text = _FACE.sub("", text)
    return text.count("(") - text.count(")")


def adds_structure(request: Request, text: str) -> bool:
    if _unclosed_brackets(text) not in (0, _unclosed_brackets(request.text)):
        return True
    if "add_lines" in request.goal.may:
        text = _LIST_MARKS.sub(" ", text).lstrip()
    added = _NOT_PROSE.findall(text)
    if added and not Counter(added) <= Counter(_NOT_PROSE.findall(request.text)):
        return True
    return BLOCK_MARKS.match(text)[0].strip() not in (
        "",
        BLOCK_MARKS.match(request.text)[0].strip(),
    )


def keeps_its_sentences(request: Request, text: str) -> bool:
    is_comparable = len(request.sentences) > 1 and "translate" not in request.goal.may
    if is_comparable and drops_a_sentence(request.sentences, text, request.goal.may):
        return False
    return has_prose(text) or not has_prose(request.text)


def allowed(request: Request, candidate: Candidate) -> Candidate | None:
    """The candidate, or a mended one, or none if it cannot be made to obey.

    One that comes with its edits is from a model that has done its own mending.
    """
    text = candidate.text
    if text == request.text:
        return candidate
    if candidate.edits is None:
        text = _mended(request, text)
    if not (keeps_its_words(request, text) and keeps_its_spans(request, text)):
        return None
    if adds_structure(request, text) or not keeps_its_sentences(request, text):
        return None
    if request.is_fragment and len(text.split()) > len(request.text.split()) + FRAGMENT_GROWTH:
        return None
    return candidate if text == candidate.text else Candidate(text, log_probs=candidate.log_probs)


def _mended(request: Request, text: str) -> str:
    """The text in its source's typography, and without its edits to what it had to keep."""
    source = request.text
    text = retokenised(source, respelt(source, text.strip()), request.language)
    if request.is_fragment and not source.endswith("."):
        text = text.removesuffix(".")
    # Such a mark leads on to the next line: a signature, or a list.
    if request.is_fragment and source.endswith((",", ":")) and text[-1:].isalnum():
        text += source[-1]
    text = apply_edits(source, in_keeping(source, edits_between(source, text)))
    if keeps_its_words(request, text) and keeps_its_spans(request, text):
        return text
    return undo_edits(source, text, [*request.kept, *(span[:2] for span in request.protected)])
