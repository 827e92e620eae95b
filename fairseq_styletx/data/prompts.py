"""How a causal language model is asked for a rewrite, and then for its verdict on it."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from tokenizers import Tokenizer

from fairseq_styletx.text.characters import encodable
from fairseq_styletx.text.edits import Span

# Adapters are trained on these words, so changing them needs a new format version. They are few
# because most texts are short, and every token costs the same.
BEFORE_SOURCE, BEFORE_TARGET, QUESTION = "Make {}\n", "\nMade {}\n", "?"
ANSWERS = "No", "Yes"


class Encoded(NamedTuple):
    """`tokens[start:end]` is the target and its end. The verdict follows the last token."""

    tokens: list[int]
    start: int
    end: int


class Prompts:
    """Each part is tokenised alone, so that a word has the same tokens in source and target."""

    def __init__(self, tokenizer: Tokenizer, first: str | None, end: str) -> None:
        """`first` begins every text, if the tokeniser puts it there."""
        # Users' text stays text, even where it spells one of the special tokens.
        tokenizer.encode_special_tokens = True
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.end = tokenizer, cast(int, tokenizer.token_to_id(end))
        sample = tokenizer.encode("a")
        self._first = sample.ids[:1] if sample.tokens[0] == first else []
        self.answers = [self.tokens(answer)[-1] for answer in ANSWERS]
        self.question = self.tokens(QUESTION)
        self._frames: dict[str, list[list[int]]] = {}

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(encodable(text), add_special_tokens=False).ids

    def spans(self, text: str) -> list[Span]:
        """The characters of each token."""
        return self.tokenizer.encode(encodable(text), add_special_tokens=False).offsets

    def text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=False).strip()

    def prompt(self, source: str, style: str) -> list[int]:
        if style not in self._frames:
            parts = BEFORE_SOURCE, BEFORE_TARGET
            self._frames[style] = [self.tokens(part.format(style)) for part in parts]
        before, after = self._frames[style]
        return [*self._first, *before, *self.tokens(source), *after]

    def encode(self, source: str, target: str, style: str) -> Encoded:
        prompt, answer = self.prompt(source, style), [*self.tokens(target), self.end]
        tokens = [*prompt, *answer, *self.question]
        return Encoded(tokens, len(prompt), len(prompt) + len(answer))
