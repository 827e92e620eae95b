"""A copy of a run that can only rewrite: weights, settings and the vocabulary, but no corpus."""

import re
import shutil
from collections.abc import Iterable
from dataclasses import replace
from itertools import compress
from pathlib import Path

import torch
from omegaconf import OmegaConf

from fairseq_styletx.api import StyleTransfer
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.models.base import read_checkpoint
from fairseq_styletx.models.pretrained import adapter_settings
from fairseq_styletx.rewriters.check.on_torch import write_check
from fairseq_styletx.rewriters.pretrained.torch.loading import write_adapter
from fairseq_styletx.storage import card, check, described, steering, style
from fairseq_styletx.storage.adapter import ADAPTER_FILES
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.storage.finding import SHIPPED, adapter_in
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, DATA, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import Manifest
from fairseq_styletx.training.model_card import write_model_card
from fairseq_styletx.training.private_words import only_pieces, public_entries, public_steering

# The weights that have a row for each entry of the dictionary.
BY_WORD = re.compile(r"(embed_tokens\.weight|output_bias|written)$")


def _has_a_row_a_word(name: str, weight: torch.Tensor, words: int) -> bool:
    return weight.shape[:1] == (words,) and bool(BY_WORD.search(name))


def _shrink(source: Path, target: Path, is_kept: list[bool], corpus: Corpus) -> None:
    state = read_checkpoint(source)
    weights = {k: v.half() if v.is_floating_point() else v for k, v in state["model"].items()}
    rows = torch.tensor(is_kept)
    weights = {k: v[rows] if _has_a_row_a_word(k, v, len(rows)) else v for k, v in weights.items()}
    weights["fingerprint"] = torch.tensor(list(corpus.fingerprint))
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


def _export_checkpoint(checkpoint: Path, folder: Path) -> None:
    state = read_checkpoint(checkpoint)
    cfg = OmegaConf.create(state["cfg"]["model"])
    if cfg._name == "check":
        write_check(cfg, state["model"], folder)
    elif cfg._name == "pretrained":
        write_adapter(adapter_settings(cfg), state["model"], folder)
    else:
        raise InputError(f"{checkpoint} is not of --arch pretrained; give its run's folder instead")


def _copy_steering(source: Path, folder: Path, data: Path, keep_private: bool) -> int:
    if not (source / steering.FILE_NAME).exists():
        return 0
    every = steering.load_steering(source)
    kept = every if keep_private else public_steering(every, data)
    (folder / steering.FILE_NAME).write_bytes(steering.as_json(kept))
    return len(_words(every) - _words(kept))


def _words(styles: dict[str, steering.Steering]) -> set[str]:
    return {word for own in styles.values() for word in own.words}


def _export_small(run: Path, folder: Path, keep_private: bool) -> int:
    StyleTransfer.load(run)
    manifest = replace(Manifest.load(run), teacher=None, teacher_options={})
    vocabulary = Corpus(run / BIN).vocabulary
    is_kept = [True] * len(vocabulary) if keep_private else public_entries(run)
    for path in (run / BIN).glob("dict.*.txt"):
        lines = compress(read_lines(path), is_kept[vocabulary.nspecial :])
        write_lines(folder / BIN / path.name, lines)
    for name in (manifest.checkpoint, CLASSIFIER, LANGUAGE_MODEL):
        if name != LANGUAGE_MODEL or "language_model" in manifest.stages:
            _shrink(run / name, folder / name, is_kept, Corpus(folder / BIN))
    _copy([card.FILE_NAME], run, folder)
    if manifest.subwords:
        model, kept = (run / manifest.subwords).read_bytes(), compress(vocabulary.symbols, is_kept)
        with replacing(folder / manifest.subwords) as stream:
            stream.write(model if keep_private else only_pieces(model, list(kept)))
    manifest.save(folder)
    return is_kept.count(False)


def export(run: Path, folder: Path, data: Path | None = None, keep_private: bool = False) -> int:
    """Returns how many words were left out. Weights are stored in half precision, with no teacher.

    A pretrained rewriter's checkpoint takes its steering from the folder of its `data`.
    """
    if folder.exists() and any(folder.iterdir()):
        raise InputError(f"{folder} holds other files; give --out a new or empty folder")
    if data and not (run.is_file() and (data / steering.FILE_NAME).exists()):
        raise InputError(f"--steering takes a checkpoint, and a folder with {steering.FILE_NAME}")
    left_out = _export(run, folder, data, keep_private)
    if not (folder / check.FILE_NAME).exists():
        write_model_card(folder)
    return left_out


def _export(run: Path, folder: Path, data: Path | None, keep_private: bool) -> int:
    if run.is_file():
        _export_checkpoint(run, folder)
        return _copy_steering(data, folder, data, keep_private) if data else 0
    if not (adapter := adapter_in(run)):
        return _export_small(run, folder, keep_private or run == SHIPPED["small"])
    if (adapter / style.FOLDER).is_dir():
        shutil.copytree(adapter / style.FOLDER, folder / style.FOLDER)
    _copy([*ADAPTER_FILES, described.FILE_NAME], adapter, folder)
    _copy([card.FILE_NAME], run, folder)
    return _copy_steering(adapter, folder, run / DATA, keep_private)
