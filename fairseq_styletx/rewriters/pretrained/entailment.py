"""Whether a rewrite and its source say the same: each must entail the other."""

import threading
from collections.abc import Callable, Collection, Sequence
from functools import cached_property

from fairseq_styletx.errors import InputError
from fairseq_styletx.pipeline.protocols import Attempt
from fairseq_styletx.rewriters.pretrained.network import PairClassifier
from fairseq_styletx.text.characters import encodable


class Entailment:
    """The classifier is loaded when a style first needs it. `exempt` styles change the meaning."""

    def __init__(
        self, name: str, exempt: Collection[str], load: Callable[[str], PairClassifier]
    ) -> None:
        self.name, self.exempt, self._load = name, exempt, load
        # Padding a batch changes the tokeniser's own settings.
        self._lock = threading.Lock()

    @cached_property
    def _classifier(self) -> tuple[PairClassifier, int]:
        classifier = self._load(self.name)
        labels = {label.lower(): number for label, number in classifier.labels.items()}
        if "entailment" not in labels:
            raise InputError(f"{self.name} has no label 'entailment'; name a model that has")
        return classifier, labels["entailment"]

    def __call__(self, attempts: Sequence[Attempt]) -> dict[str, list[float]]:
        checked = [attempt for attempt in attempts if attempt.request.style not in self.exempt]
        pairs = [
            (encodable(request.text), encodable(candidate.text)) for request, candidate in checked
        ]
        values = self.probabilities([*pairs, *(pair[::-1] for pair in pairs)])
        forward, backward = (
            dict(zip(checked, side, strict=False)) for side in (values, values[len(pairs) :])
        )
        return {
            "invented": [forward.get(attempt, 1.0) - 1 for attempt in attempts],
            "dropped": [backward.get(attempt, 1.0) - 1 for attempt in attempts],
        }

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        with self._lock:
            if not pairs:
                return []
            classifier, label = self._classifier
            return [row[label] for row in classifier.probabilities(pairs)]
