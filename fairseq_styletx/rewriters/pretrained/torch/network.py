"""An `AdaptedModel` as the network of search and judging."""

import copy
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

import torch

from fairseq_styletx.data.example_datasets import collate
from fairseq_styletx.data.prompts import Encoded
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.pipeline.protocols import Check
from fairseq_styletx.pipeline.reading import SENTENCES_PER_CHUNK
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.network import Choices, Scored
from fairseq_styletx.rewriters.pretrained.rewriter import PretrainedRewriter

PAIRS_PER_BATCH = 32
PREFIXES_KEPT = 4


class TorchDecoder:
    def __init__(
        self, model: AdaptedModel, prompts: Sequence[list[int]], count: int, prefix: Any = None
    ) -> None:
        """`prefix` is the cache of what stands before every prompt."""
        self._model, self._count, self._cache = model, count, copy.deepcopy(prefix)
        end, device, width = model.prompts.end, model.device, max(map(len, prompts))
        self._tokens = torch.tensor([[end] * (width - len(p)) + p for p in prompts], device=device)
        padding = torch.tensor([[width - len(prompt)] for prompt in prompts], device=device)
        self._mask = (torch.arange(width, device=device) >= padding).long()
        if prefix is not None:
            self._cache.batch_repeat_interleave(len(prompts))
            self._mask = torch.nn.functional.pad(self._mask, (prefix.get_seq_length(), 0), value=1)

    @torch.no_grad()
    def choices(self) -> list[Choices]:
        logits, self._cache = self._model.step(self._tokens, self._mask, self._cache)
        values, words = logits.log_softmax(-1).topk(min(self._count, logits.size(1)))
        rows = zip(
            words.tolist(), values.tolist(), self._model.verdicts(logits).tolist(), strict=True
        )
        return [Choices(list(zip(w, v, strict=True)), verdict) for w, v, verdict in rows]

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        order = self._tokens.new_tensor(rows)
        if self._cache is not None and list(rows) != list(range(len(self._mask))):
            self._cache.reorder_cache(order)
        self._mask = torch.nn.functional.pad(self._mask[order], (0, 1), value=1)
        self._tokens = self._tokens.new_tensor(tokens).unsqueeze(1)


class TorchClassifier:
    def __init__(self, name: str, device: torch.device | str) -> None:
        network, self._tokenizer = hugging_face.load_classifier(name)
        self._network = network.to(device)
        self.labels: Mapping[str, int] = {label: n for n, label in network.config.id2label.items()}

    @torch.no_grad()
    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        rows = []
        for first in range(0, len(pairs), PAIRS_PER_BATCH):
            sides = map(list, zip(*pairs[first : first + PAIRS_PER_BATCH], strict=True))
            inputs = self._tokenizer(*sides, padding=True, truncation=True, return_tensors="pt")
            rows += self._network(**inputs.to(self._network.device)).logits.softmax(1).tolist()
        return rows


class TorchNetwork:
    """It remembers only its prefix."""

    chunk_size = SENTENCES_PER_CHUNK

    def __init__(self, model: AdaptedModel) -> None:
        self.model, self.settings, self.prompts = model, model.settings, model.prompts
        self.on_cpu = model.device.type == "cpu"
        self._prefix: Sequence[int] = ()
        self._plain = model.without_adapter() if model.settings.is_prompted else model
        self._cache_of = lru_cache(PREFIXES_KEPT)(self._read_prefix)

    @torch.no_grad()
    def _read_prefix(self, prefix: Sequence[int]) -> Any:
        tokens = torch.tensor([prefix], device=self.model.device)
        return self._plain.step(tokens, torch.ones_like(tokens), None)[1] if prefix else None

    def for_one_thread(self, prefix: Sequence[int] = ()) -> "TorchNetwork":
        own = copy.copy(self)
        own._prefix, own.model = tuple(prefix), self._plain if prefix else self.model
        return own

    @torch.no_grad()
    def read(self, rows: Sequence[Encoded]) -> list[Scored]:
        found, device, shift = {}, self.model.device, len(self._prefix)
        rows = [Encoded([*self._prefix, *t], start + shift, end + shift) for t, start, end in rows]
        for batch in batches([len(row.tokens) for row in rows], self.on_cpu):
            inputs = {k: v.to(device) for k, v in collate([rows[i] for i in batch]).items()}
            log_probs, verdicts = (part.cpu().numpy() for part in self.model(**inputs))
            for index, values, verdict in zip(batch, log_probs, verdicts, strict=True):
                found[index] = Scored(values[rows[index].start : rows[index].end], float(verdict))
        return [found[index] for index in range(len(rows))]

    def decoder(
        self, prompts: Sequence[list[int]], sources: Sequence[Sequence[int]], choices: int
    ) -> TorchDecoder:
        return TorchDecoder(self.model, prompts, choices, self._cache_of(self._prefix))

    def rewriter(self, check: Check | None = None) -> PretrainedRewriter:
        return PretrainedRewriter(
            self, partial(TorchClassifier, device=self.model.device), check=check
        )
