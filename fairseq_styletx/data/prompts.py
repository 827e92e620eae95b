"""How a causal language model is asked for a rewrite, and then for its verdict on it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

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

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer, self.end = tokenizer, tokenizer.eos_token_id
        beginning = tokenizer.bos_token_id
        self._first = [beginning] if tokenizer("a").input_ids[0] == beginning else []
        self.answers = [self.tokens(answer)[-1] for answer in ANSWERS]
        self.question = self.tokens(QUESTION)
        self._frames: dict[str, list[list[int]]] = {}

    def tokens(self, text: str) -> list[int]:
        return self.tokenizer(_encodable(text), add_special_tokens=False).input_ids

    def spans(self, text: str) -> list[Span]:
        """The characters of each token."""
        return self.tokenizer(
            _encodable(text), add_special_tokens=False, return_offsets_mapping=True
        ).offset_mapping

    def text(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False).strip()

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


def _encodable(text: str) -> str:
    """A lone surrogate, which no tokeniser takes, becomes one other character."""
    return text.encode(errors="replace").decode()


def collate(rows: Sequence[Encoded]) -> dict[str, Tensor]:
    """Padded on the right, where a causal model never looks."""
    lengths = torch.tensor([len(row.tokens) for row in rows])
    width = int(lengths.max())
    tokens = torch.tensor([row.tokens + [0] * (width - len(row.tokens)) for row in rows])
    starts, ends = torch.tensor([[row.start, row.end] for row in rows]).T.unsqueeze(2)
    places = torch.arange(width)
    return {"tokens": tokens, "lengths": lengths, "is_target": (starts <= places) & (places < ends)}
