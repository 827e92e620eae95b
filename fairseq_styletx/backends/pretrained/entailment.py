"""Whether a rewrite and its source say the same: each must entail the other."""

import logging
import threading
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import torch

from fairseq_styletx.errors import InputError
from fairseq_styletx.models import hugging_face
from fairseq_styletx.rewriting.protocols import Attempt

logger = logging.getLogger(__name__)

BATCH = 32


class Entailment:
    """The classifier is loaded when a style first needs it. `exempt` styles change the meaning."""

    def __init__(self, name: str, exempt: Collection[str], device: torch.device) -> None:
        self.name, self.exempt, self.device = name, exempt, device
        # Padding a batch changes the tokeniser's own settings.
        self._lock = threading.Lock()

    @cached_property
    def _classifier(self) -> tuple[Any, Any, int] | None:
        try:
            network, tokenizer = hugging_face.load_classifier(self.name)
        except hugging_face.UnavailableError as error:
            logger.warning(f"rewriting without the check of meaning: {error}")
            return None
        labels = {label.lower(): number for number, label in network.config.id2label.items()}
        if "entailment" not in labels:
            raise InputError(f"{self.name} has no label 'entailment'; name a model that has")
        return network.to(self.device), tokenizer, labels["entailment"]

    def __call__(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        checked = [attempt for attempt in attempts if attempt.request.style not in self.exempt]
        pairs = [(request.text, candidate.text) for request, candidate in checked]
        values = self._probabilities([*pairs, *(pair[::-1] for pair in pairs)])
        forward, backward = (
            dict(zip(checked, side, strict=False)) for side in (values, values[len(pairs) :])
        )
        return {
            "invented": [forward.get(attempt, 1.0) - 1 for attempt in attempts],
            "dropped": [backward.get(attempt, 1.0) - 1 for attempt in attempts],
        }

    def _probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        values: list[float] = []
        with self._lock, torch.no_grad():
            if pairs and self._classifier:
                network, tokenizer, label = self._classifier
                for first in range(0, len(pairs), BATCH):
                    sides = map(list, zip(*pairs[first : first + BATCH], strict=True))
                    inputs = tokenizer(*sides, padding=True, truncation=True, return_tensors="pt")
                    logits = network(**inputs.to(self.device)).logits
                    values += logits.softmax(1)[:, label].tolist()
        return values
