"""A Hugging Face chat model, run on this machine."""

from collections.abc import Iterator, Sequence

import torch
from jinja2 import TemplateError

from fairseq_styletx.errors import InputError
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.devices import (
    best_device,
    suits_half_precision,
    without_cudnn_attention,
)
from fairseq_styletx.rewriters.chat.prompts import TRUNCATED, Messages, Reply
from fairseq_styletx.text.characters import encodable

CPU_BATCH, GPU_BATCH = 8, 32
EXAMPLE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


class LocalModel:
    place = "this machine"

    def __init__(self, name: str) -> None:
        self.name = name
        device = best_device()
        half = suits_half_precision("auto", device, on_cpu=True)
        network, self._tokenizer = hugging_face.load_backbone(name, "", half)
        if not self._tokenizer.chat_template:
            raise InputError(f"{name!r} has no chat template; give a chat model, like {EXAMPLE}")
        self._network = network.to(device).eval()
        self._tokenizer.pad_token = self._tokenizer.pad_token or self._tokenizer.eos_token

    def replies(self, questions: Sequence[Messages]) -> Iterator[tuple[int, Reply]]:
        size = CPU_BATCH if self._network.device.type == "cpu" else GPU_BATCH
        for first in range(0, len(questions), size):
            yield from enumerate(self._answer(questions[first : first + size]), first)

    def _prompt(self, question: Messages) -> str:
        turns = [turn | {"content": self._as_text(turn["content"])} for turn in question]
        try:
            return self._tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise InputError(
                f"{self.name!r} refuses the conversation ({error}); give another, like {EXAMPLE}"
            ) from None

    def _as_text(self, text: str) -> str:
        """The template's own special tokens must be read as such, and a user's must not."""
        for token in self._tokenizer.added_tokens_decoder.values():
            if token.special:
                text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
        return encodable(text)

    @torch.no_grad()
    def _answer(self, questions: Sequence[Messages]) -> list[Reply]:
        tokenizer, network = self._tokenizer, self._network
        inputs = tokenizer(
            list(map(self._prompt, questions)),
            padding=True,
            padding_side="left",
            add_special_tokens=False,
            split_special_tokens=False,
            return_token_type_ids=False,
            return_tensors="pt",
        ).to(network.device)
        own_ends = network.generation_config.eos_token_id or []
        ends = {tokenizer.eos_token_id, *([own_ends] if isinstance(own_ends, int) else own_ends)}
        longest = max(len(tokenizer.encode(encodable(q[-1]["content"]))) for q in questions)
        with hugging_face.quietly(), without_cudnn_attention():
            outputs = network.generate(
                **inputs,
                do_sample=False,
                max_new_tokens=3 * longest // 2,
                eos_token_id=sorted(ends),
                pad_token_id=tokenizer.pad_token_id,
            )
        return [
            Reply(
                tokenizer.decode(row, skip_special_tokens=True), "" if ends & {*row} else TRUNCATED
            )
            for row in outputs[:, inputs["input_ids"].size(1) :].tolist()
        ]
