"""Judges from Hugging Face: a classifier, a language model and a sentence embedder."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from fairseq_styletx.errors import InputError
from fairseq_styletx.models import hugging_face
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.storage import hub
from fairseq_styletx.text.styles import style_name

MOST_TOKENS = 512
BATCH_TOKENS = 1000


def revision(name: str) -> str:
    """What tells one version of a model from another: its commit, or a folder's digest."""
    if commit := hub.newest_revision(name):
        return commit[:8]
    digest = hashlib.sha256()
    for pattern in hub.FILE_PATTERNS:
        for path in sorted(Path(name).glob(pattern)):
            with path.open("rb") as stream:
                while block := stream.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()[:8]


class _Reader:
    def __init__(self, network: Any, tokenizer: Any) -> None:
        self.device = best_device()
        self.network, self.tokenizer = network.to(self.device), tokenizer
        positions = getattr(network.config, "max_position_embeddings", MOST_TOKENS)
        self.limit = min(MOST_TOKENS, positions, tokenizer.model_max_length)
        self.batch_tokens = BATCH_TOKENS

    def encode(self, lines: Sequence[str]) -> list[list[int]]:
        rows = self.tokenizer(list(lines), truncation=True, max_length=self.limit)["input_ids"]
        # A network cannot read nothing, which is what some tokenisers make of a blank line.
        return [row or [0] for row in rows]

    @torch.no_grad()
    def apply(self, function: Callable[[Tensor], Tensor], rows: list[list[int]]) -> np.ndarray:
        """A batch holds rows of one length, so no model has to understand padding."""
        results: dict[int, np.ndarray] = {}
        lengths = list(map(len, rows))
        by_length = sorted(range(len(rows)), key=lengths.__getitem__)
        for length, group in groupby(by_length, lengths.__getitem__):
            for batch in torch.tensor(list(group)).split(max(1, self.batch_tokens // length)):
                ids = torch.tensor([rows[index] for index in batch], device=self.device)
                results.update(zip(batch.tolist(), function(ids).cpu().numpy(), strict=True))
        return np.stack([results[index] for index in range(len(rows))])


class Classifier(_Reader):
    """Answers with the `wanted` names. A label stands for its namesake, or as `labels` says."""

    def __init__(
        self, name: str, wanted: Iterable[str], labels: Iterable[tuple[str, str]], needed: set[str]
    ) -> None:
        super().__init__(*hugging_face.load_classifier(name))
        config = self.network.config
        # transformers would give any other model a classifier with random weights.
        if not any(kind.endswith("SequenceClassification") for kind in config.architectures or []):
            raise InputError(f"{name!r} is not a text classifier; name a model that is")
        # Without a padding token, a left-to-right classifier takes one text at a time.
        if config.pad_token_id is None:
            self.batch_tokens = 0
        own = [config.id2label[number] for number in range(config.num_labels)]
        meanings = {style_name(label): style_name(meaning) for label, meaning in labels}
        names = {style_name(name): name for name in wanted}
        meant = (meanings.get(label, label) for label in map(style_name, own))
        self.classes_ = np.array([names.get(meaning, "") for meaning in meant])
        if missing := sorted(needed - set(self.classes_)):
            raise InputError(
                f"{name!r} has no label {missing[0]!r}, only {', '.join(own)}; "
                f"say which one means that, with --label LABEL={missing[0]}"
            )

    def predict(self, lines: Sequence[str]) -> np.ndarray:
        logits = self.apply(lambda ids: self.network(input_ids=ids).logits, self.encode(lines))
        return self.classes_[logits.argmax(1)]


class HubLanguageModel(_Reader):
    def __init__(self, name: str) -> None:
        super().__init__(*hugging_face.load_backbone(name, "", half=False))
        start = self.tokenizer.bos_token_id
        self.start = self.tokenizer.eos_token_id if start is None else start

    def __call__(self, lines: Sequence[str], style: str) -> tuple[np.ndarray, np.ndarray]:
        """Each line's log-probability after the start of a text, and its number of tokens."""
        rows = self.tokenizer(
            [line.strip() for line in lines],
            add_special_tokens=False,
            truncation=True,
            max_length=self.limit - 1,
        )["input_ids"]
        log_probs = self.apply(self._log_probs, [[self.start, *row] for row in rows])
        return log_probs.astype(float), np.array(list(map(len, rows)))

    def _log_probs(self, ids: Tensor) -> Tensor:
        log_probs = self.network(input_ids=ids).logits[:, :-1].log_softmax(2)
        return log_probs.gather(2, ids[:, 1:, None]).sum((1, 2))


class Embedder(_Reader):
    def __init__(self, name: str) -> None:
        super().__init__(*hugging_face.load_encoder(name))
        if self.network.config.is_encoder_decoder:
            raise InputError(f"{name!r} is an encoder-decoder; give a sentence embedding model")

    def __call__(self, lines: Sequence[str]) -> np.ndarray:
        """Unit vectors: the mean of each line's last hidden states."""

        def embed(ids: Tensor) -> Tensor:
            return functional.normalize(self.network(input_ids=ids).last_hidden_state.mean(1))

        return self.apply(embed, self.encode(lines))
