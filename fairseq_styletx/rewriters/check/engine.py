"""The check's network on the engine."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fairseq_styletx.data.comparisons import Comparison, Comparisons, Opinion
from fairseq_styletx.rewriters.pretrained.onnx.cache import converted_classifier
from fairseq_styletx.rewriters.pretrained.onnx.runtime import open_network
from fairseq_styletx.storage.adapter import WEIGHTS
from fairseq_styletx.storage.check import CheckSettings


class EngineVerdicts:
    def __init__(self, folder: Path) -> None:
        settings = CheckSettings.load(folder)
        kept = converted_classifier(
            settings.backbone, settings.revision, folder / WEIGHTS, settings.rank
        )
        self._session, tokenizer, _ = open_network(kept)
        self.inputs = Comparisons(tokenizer, settings.styles)

    def opinions(self, rows: Sequence[Comparison]) -> list[Opinion]:
        outputs = (self._session.run(None, {"tokens": np.array(r.tokens, np.int64)}) for r in rows)
        return [
            Opinion(verdicts[int(row.by_meaning)], tokens)
            for row, (verdicts, tokens) in zip(rows, outputs, strict=True)
        ]
