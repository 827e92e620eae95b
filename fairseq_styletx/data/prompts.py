"""How a causal language model is asked for a rewrite, and then for its verdict on it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import NamedTuple, cast

from tokenizers import Tokenizer

from fairseq_styletx.text.characters import encodable
from fairseq_styletx.text.edits import Span

# Adapters are trained on these words, so changing them needs a new format version. They are few
# because most texts are short, and every token costs the same.
BEFORE_SOURCE, BEFORE_TARGET, QUESTION = "Make {}\n", "\nMade {}\n", "?"
BEFORE_SOURCE_IN_CHAT = "Make {}:\n"
ANSWERS = "No", "Yes"


class Encoded(NamedTuple):
    """`tokens[start:end]` is the target and its end. The verdict follows the last token."""

    tokens: list[int]
    start: int
    end: int


class Prompts:
    """Each part is tokenised alone, so that a word has the same tokens in source and target."""

    def __init__(
        self,
        tokenizer: Tokenizer,
        first: str | None,
        end: str,
        chat: Mapping[str, Sequence[str]] = MappingProxyType({}),
    ) -> None:
        """`first` begins every text, if the tokeniser puts it there.

        `chat` has what stands before and after each role's turn, for a model that takes turns.
        """
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self.tokenizer, self.end = tokenizer, cast(int, tokenizer.token_to_id(end))
        tokenizer.encode_special_tokens = False
        self._roles = {role: list(map(self.tokens, frame)) for role, frame in chat.items()}
        # Users' text stays text, even where it spells one of the special tokens.
        tokenizer.encode_special_tokens = True
        sample = tokenizer.encode("a")
        self._first = sample.ids[:1] if sample.tokens[0] == first else []
        self.answers = [self.tokens(answer)[-1] for answer in ANSWERS]
        self.question = self.tokens(QUESTION)

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(encodable(text), add_special_tokens=False).ids

    def spans(self, text: str) -> list[Span]:
        """The characters of each token."""
        return self.tokenizer.encode(encodable(text), add_special_tokens=False).offsets

    def text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, skip_special_tokens=False).strip()

    @cached_property
    def line_breaks(self) -> list[int]:
        """The tokens that have one."""
        every = [[token] for token in range(self.tokenizer.get_vocab_size())]
        return [n for n, text in enumerate(self.tokenizer.decode_batch(every)) if "\n" in text]

    def _frame(self, style: str) -> tuple[list[int], list[int]]:
        """What stands before a source, and between it and its target."""
        if self._roles:
            (opening, closing), (answer, _) = self._roles["user"], self._roles["assistant"]
            return opening + self.tokens(BEFORE_SOURCE_IN_CHAT.format(style)), closing + answer
        return self.tokens(BEFORE_SOURCE.format(style)), self.tokens(BEFORE_TARGET.format(style))

    def beginning(self, style: str) -> list[int]:
        """What stands before a source that follows no examples."""
        return [*self._first, *self.opening(style)]

    def prompt(self, source: str, style: str) -> list[int]:
        return [*self.beginning(style), *self.turn(source, style)]

    def encode(self, source: str, target: str, style: str) -> Encoded:
        prompt, answer = self.prompt(source, style), [*self.tokens(target), self.end]
        tokens = [*prompt, *answer, *self.question]
        return Encoded(tokens, len(prompt), len(prompt) + len(answer))

    def prefix(self, instruction: str, examples: Sequence[Sequence[str]]) -> list[int]:
        """A chat's first turns. Each example is a style, a source and its rewrite."""
        opening, closing = self._roles["system"]
        return [*self._first, *opening, *self.tokens(instruction), *closing, *self.turns(examples)]

    def turns(self, examples: Sequence[Sequence[str]]) -> list[int]:
        closing = self._roles["assistant"][1]
        return [
            token
            for style, source, target in examples
            for token in (
                *self.opening(style),
                *self.turn(source, style),
                *self.tokens(target),
                *closing,
            )
        ]

    def opening(self, style: str) -> list[int]:
        """What stands before a source."""
        return self._frame(style)[0]

    def turn(self, source: str, style: str) -> list[int]:
        return [*self.tokens(source), *self._frame(style)[1]]
