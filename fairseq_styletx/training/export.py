"""A copy of a run that can only rewrite: weights, settings and the vocabulary, but no corpus."""

import shutil
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import torch

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.personal import NAMES_FILE, PersonalEntry, personal_entries
from fairseq_styletx.formats.corpus.subwords import Subwords
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.rewriters.pretrained.torch.loading import export_adapter
from fairseq_styletx.storage import card, steering
from fairseq_styletx.storage.adapter import ADAPTER_FILES
from fairseq_styletx.storage.finding import adapter_in
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, CORPUS, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import Manifest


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


def _copy(names: Iterable[str], source: Path, folder: Path) -> None:
    """Those of the files that there are."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (source / name).exists():
            shutil.copyfile(source / name, folder / name)


def export(run: Path, folder: Path, data: Path | None = None) -> None:
    """Weights are stored in half precision. A teacher is left out.

    A pretrained rewriter's checkpoint takes its steering from the folder of its `data`.
    """
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give --out a new or empty folder")
    if data and not (run.is_file() and (data / steering.FILE_NAME).exists()):
        raise InputError(f"--steering takes a checkpoint, and a folder with {steering.FILE_NAME}")
    if run.is_file():
        export_adapter(run, folder)
        if data:
            _copy([steering.FILE_NAME], data, folder)
        return
    if adapter := adapter_in(run):
        _copy([*ADAPTER_FILES, steering.FILE_NAME], adapter, folder)
        _copy([card.FILE_NAME], run, folder)
        return
    StyleTransfer.load(run)
    manifest = replace(Manifest.load(run), teacher=None, teacher_options={})
    (folder / BIN).mkdir(parents=True)
    for path in (run / BIN).glob("dict.*.txt"):
        shutil.copyfile(path, folder / BIN / path.name)
    for name in (manifest.checkpoint, CLASSIFIER, LANGUAGE_MODEL):
        if name != LANGUAGE_MODEL or "language_model" in manifest.stages:
            _shrink(run / name, folder / name)
    _copy([card.FILE_NAME], run, folder)
    if manifest.subwords:
        (folder / manifest.subwords).parent.mkdir(exist_ok=True)
        shutil.copyfile(run / manifest.subwords, folder / manifest.subwords)
    manifest.save(folder)


def steering_words(folder: Path) -> list[str]:
    return sorted({word for own in steering.load_steering(folder).values() for word in own.words})


def personal_vocabulary(run: Path) -> list[PersonalEntry]:
    """The entries of a run's dictionary and SentencePiece model that look personal."""
    manifest, vocabulary = Manifest.load(run), Corpus(run / BIN).vocabulary
    counts = dict.fromkeys(Subwords(run / manifest.subwords).pieces if manifest.subwords else (), 0)
    for entry, count in zip(vocabulary.symbols, vocabulary.count, strict=True):
        # fairseq adds its special symbols and its padding words to those of the text.
        if vocabulary.index(entry) >= vocabulary.nspecial and not entry.startswith("madeupword"):
            counts[entry] = count
    names = run / CORPUS / NAMES_FILE
    return sorted(personal_entries(counts, set(read_lines(names) if names.exists() else ())))
