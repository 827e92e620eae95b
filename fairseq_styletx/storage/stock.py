"""Finding a model that the stock commands trained: a `--save-dir` that lies beside `bin/`."""

from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.layout import BIN, CLASSIFIER, LANGUAGE_MODEL
from fairseq_styletx.storage.manifest import FILE_NAME

CHECKPOINTS = ("checkpoint_best.pt", "checkpoint_last.pt")
HELPERS = tuple(Path(path).parent.name for path in (CLASSIFIER, LANGUAGE_MODEL))


def _checkpoint_in(folder: Path) -> Path | None:
    return next((folder / name for name in CHECKPOINTS if (folder / name).is_file()), None)


def run_of(folder: Path) -> Path:
    return folder.resolve().parent


def stock_checkpoint(folder: Path) -> Path | None:
    """None for any other kind of folder, such as one that `styletx train` made."""
    if (folder / FILE_NAME).exists():
        return None
    if (checkpoint := _checkpoint_in(folder)) and (run_of(folder) / BIN).is_dir():
        return checkpoint
    stages = sorted(folder.iterdir()) if (folder / BIN).is_dir() else []
    if models := [str(s) for s in stages if _checkpoint_in(s) and not s.name.startswith(HELPERS)]:
        raise InputError(
            f"{folder} has no {FILE_NAME}; give one of its models: {', '.join(models)}"
        )
    return None
