"""The check's network on torch, for a GPU; and writing its folder from a fairseq checkpoint."""

import re
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save

from fairseq_styletx.data.comparisons import Comparison, Opinion
from fairseq_styletx.data.reading_datasets import collate_comparisons
from fairseq_styletx.models.check import CheckModel, check_settings
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.models.pretrained import VERSION_KEY
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.torch.loading import read_adapter
from fairseq_styletx.storage.adapter import WEIGHTS
from fairseq_styletx.storage.check import CheckSettings
from fairseq_styletx.storage.files import replacing


class TorchVerdicts:
    def __init__(self, folder: Path) -> None:
        adapter, self._device, self._lock = read_adapter(folder), best_device(), threading.Lock()
        layers = {found[0] for key in adapter if (found := re.search(r"layer\.\d+", key))}
        with torch.random.fork_rng(devices=[]):
            self._model = CheckModel(CheckSettings.load(folder), len(layers))
        self._model.load_state_dict(adapter)
        self._model.eval().to(self._device)
        self.inputs = self._model.inputs

    @torch.no_grad()
    def opinions(self, rows: Sequence[Comparison]) -> list[Opinion]:
        found = {}
        for batch in batches([len(row.tokens) for row in rows], self._device.type == "cpu"):
            inputs = collate_comparisons([rows[index] for index in batch])
            # The model narrows its table of positions to each batch.
            with self._lock:
                outputs = self._model(**{k: v.to(self._device) for k, v in inputs.items()})
            for index, verdicts, tokens in zip(
                batch, *(o.cpu().numpy() for o in outputs), strict=True
            ):
                found[index] = Opinion(verdicts, tokens[: len(rows[index].tokens)])
        return [found[index] for index in range(len(rows))]


def write_check(cfg: Any, state: dict[str, torch.Tensor], folder: Path) -> None:
    weights = {key: value.half() for key, value in state.items() if key != VERSION_KEY}
    with replacing(folder / WEIGHTS) as stream:
        stream.write(save(weights, {"format": "pt"}))
    check_settings(cfg).save(folder)
