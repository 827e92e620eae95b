"""How a model takes text in."""

from collections.abc import Sequence
from dataclasses import dataclass

from fairseq_styletx.pipeline.protocols import Request
from fairseq_styletx.text.edits import Span
from fairseq_styletx.text.protected import prose_of
from fairseq_styletx.text.scripts import in_other_scripts
from fairseq_styletx.text.segmentation import rough_words

# Bounds the candidates held at once.
SENTENCES_PER_CHUNK = 1000


@dataclass(frozen=True)
class Reader:
    """For a model that knows any word in a text's own script."""

    # A paragraph's sentences are rewritten together, up to this many words (0: each alone).
    passage_words: int = 0
    # So many passages go through every step together.
    chunk_size: int = SENTENCES_PER_CHUNK
    # Whether a passage must wait for the rewrites of those before it.
    takes_turns: bool = False
    # Whether it writes in any language that a style has examples in.
    follows_examples: bool = False

    def length(self, request: Request) -> int:
        return len(rough_words(prose_of(request.text))) + len(request.protected)

    def understands(self, request: Request) -> bool:
        """Whether the model knows enough of a text's words to try it."""
        return True

    def unreadable(self, text: str) -> Sequence[Span]:
        """The words that the model cannot read, which are kept."""
        return in_other_scripts(text)
