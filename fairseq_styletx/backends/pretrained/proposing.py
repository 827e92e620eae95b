"""The pretrained rewriter as a proposer."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch

from fairseq_styletx.backends.pretrained.batching import batches
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.pretrained import PretrainedRewriter
from fairseq_styletx.rewriting.protocols import Request

# A rewrite may have this many tokens for each of the source's, and this many more.
LENGTH_RATIO, LENGTH_MARGIN = 2, 24


@dataclass(frozen=True)
class Search:
    """Proposes up to `beam` rewrites. One that does not end in time is none."""

    model: PretrainedRewriter
    beam: int = 1

    def __call__(self, requests: Sequence[Request]) -> list[list[str]]:
        prompts = [self.model.prompts.prompt(r.text, r.style) for r in requests]
        limits = [
            LENGTH_RATIO * len(self.model.prompts.tokens(r.text)) + LENGTH_MARGIN for r in requests
        ]
        found: list[list[str]] = [[] for _ in requests]
        end = self.model.prompts.end
        for batch in batches([self.beam * len(prompt) for prompt in prompts], self.model.device):
            rows = self._generate([prompts[i] for i in batch], max(limits[i] for i in batch))
            for place, row in enumerate(rows):
                index = batch[place // self.beam]
                if end in row[: limits[index]]:
                    found[index].append(self.model.prompts.text(row[: row.index(end)]))
        # The replacement character is what decoding makes of half an emoji.
        return [
            [text for text in texts if text and text.count("\ufffd") <= r.text.count("\ufffd")]
            for r, texts in zip(requests, found, strict=True)
        ]

    def _generate(self, prompts: Sequence[list[int]], limit: int) -> list[list[int]]:
        width, end, device = max(map(len, prompts)), self.model.prompts.end, self.model.device
        tokens = torch.tensor([[end] * (width - len(p)) + p for p in prompts], device=device)
        padding = torch.tensor([[width - len(prompt)] for prompt in prompts], device=device)
        beam_options = {"length_penalty": 0.0, "num_return_sequences": self.beam}
        settings = hugging_face.transformers().GenerationConfig(
            max_new_tokens=limit,
            num_beams=self.beam,
            do_sample=False,
            repetition_penalty=1.0,
            eos_token_id=end,
            pad_token_id=end,
            **(beam_options if self.beam > 1 else {}),
        )
        with torch.no_grad():
            outputs = self.model.network.generate(
                input_ids=tokens,
                attention_mask=(torch.arange(width, device=device) >= padding).long(),
                generation_config=settings,
            )
        return outputs[:, width:].tolist()
