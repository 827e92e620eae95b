"""What a small model can read: the words and letters of its dictionary."""

from dataclasses import dataclass

from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.pipeline.reading import Reader
from fairseq_styletx.rewriters.small.tokens import Tokens
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.scripts import words_of_prose

# A sentence is left alone if the model knows a smaller share of its words.
LEAST_KNOWN = 0.25


@dataclass(frozen=True, kw_only=True)
class DictionaryReader(Reader):
    tokens: Tokens

    def length(self, request: Request) -> int:
        return len(self.tokens.sentence(request).words)

    def understands(self, request: Request) -> bool:
        words = [w for w in self.tokens.sentence(request).words if any(map(str.isalpha, w.text))]
        spans = {span[:2] for span in request.protected}
        size = self.tokens.vocabulary.size
        known = [w.ids[0] < size for w in words if (w.start, w.end) not in spans]
        return any(known) and sum(known) >= LEAST_KNOWN * len(known)

    def unreadable(self, text: str) -> list[Span]:
        """The words with no letter that the model has seen."""
        is_new = self.tokens.vocabulary.alphabet.isdisjoint
        return [(a, b) for a, b in words_of_prose(text) if is_new(text[a:b].lower())]
