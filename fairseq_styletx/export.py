"""A copy of a run that can only rewrite: small, and without any of the training text."""

import shutil
from dataclasses import replace
from pathlib import Path

import torch

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.backends.pretrained.loading import export_adapter
from fairseq_styletx.errors import InputError
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.runs.layout import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.runs.manifest import Manifest


def _shrink(source: Path, target: Path) -> None:
    state = read_checkpoint(source)
    weights = {k: v.half() if v.is_floating_point() else v for k, v in state["model"].items()}
    target.parent.mkdir(exist_ok=True)
    torch.save(
        {
            "cfg": {"model": state["cfg"]["model"]},
            "args": None,
            "model": weights,
            "optimizer_history": state["optimizer_history"][-1:],
            "extra_state": {"train_iterator": {"epoch": 1}},
        },
        target,
    )


def export(run: Path, folder: Path) -> None:
    """Weights are stored in half precision. A teacher is left out."""
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give --out a new or empty folder")
    if run.is_file():
        export_adapter(run, folder)
        return
    StyleTransfer.load(run)
    manifest = replace(Manifest.load(run), teacher=None, teacher_options={})
    (folder / BIN).mkdir(parents=True)
    for path in (run / BIN).glob("dict.*.txt"):
        shutil.copyfile(path, folder / BIN / path.name)
    for name in (manifest.checkpoint, CLASSIFIER, LANGUAGE_MODEL):
        _shrink(run / name, folder / name)
    if manifest.subwords:
        (folder / manifest.subwords).parent.mkdir(exist_ok=True)
        shutil.copyfile(run / manifest.subwords, folder / manifest.subwords)
    manifest.save(folder)
