"""What a candidate must keep of its source, whoever proposed it."""

from fairseq_styletx.rewriting.protocols import Candidate, Request
from fairseq_styletx.text.alignment import undo_edits
from fairseq_styletx.text.phrases import find_phrases


def keeps_its_words(request: Request, text: str) -> bool:
    """Whether the text has each kept phrase as often as the source does."""
    phrases = [request.text[start:end].lower() for start, end in request.kept]
    return all(len(find_phrases(text, [p])) >= phrases.count(p) for p in set(phrases))


def allowed(request: Request, candidate: Candidate) -> Candidate | None:
    """The candidate, or a new one without its edits to kept words, or none if that fails."""
    if keeps_its_words(request, candidate.text):
        return candidate
    mended = undo_edits(request.text, candidate.text, request.kept)
    return Candidate(mended) if keeps_its_words(request, mended) else None
