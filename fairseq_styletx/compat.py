"""Workarounds for fairseq's age. The one that must precede `import fairseq` is the boot module.

Importing this changes nothing, since a program that only rewrites needs none of the patches.
"""

import argparse
import dataclasses
import gc
import importlib
import io
import pkgutil
import shutil
import sys
import threading
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace, TracebackType
from typing import Any, BinaryIO

import hydra.core.plugins
import torch
from fairseq import checkpoint_utils
from fairseq.file_io import PathManager

from fairseq_styletx.errors import DamagedModelError, InputError, explain
from fairseq_styletx.storage.files import replacing

# The one class in fairseq's checkpoints that torch does not allow. As a pair, it is not the entry
# that the host may have added itself, and can be taken off torch's list again.
_NAMESPACE = (argparse.Namespace, "argparse.Namespace")
_ALLOWING = threading.Lock()
_torch_load = torch.load


def option(default: Any, help: str) -> Any:
    """A config field that fairseq turns into a flag.

    fairseq cannot parse the type `str | None`, so an unset string is the empty string.
    """
    return dataclasses.field(default=default, metadata={"help": help})


def is_stock_command() -> bool:
    """Whether the program is one of fairseq's, or a script that wraps one."""
    return "fairseq_cli" in sys.modules


def spare_the_garbage_collector() -> None:
    """Exempt all that exists now from collection. Importing fairseq alone makes 300,000 objects."""
    gc.freeze()


def load_weights(file: BinaryIO, *arguments: Any, **options: Any) -> Any:
    """`torch.load` that runs no code from the file, whatever torch's environment variables say."""
    options["weights_only"] = True
    try:
        with _ALLOWING, torch.serialization.safe_globals([_NAMESPACE]):
            return _torch_load(file, *arguments, **options)
    except MemoryError:
        raise
    except Exception:  # Which class a broken pickle raises depends on its bytes.
        raise DamagedModelError(
            f"{getattr(file, 'name', file)} is damaged or not a checkpoint; restore or retrain it"
        ) from None


def _report_input_errors_in_one_line() -> None:
    """Spare users of the stock commands a traceback for their own mistakes."""
    previous_hook = sys.excepthook

    def hook(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        # The trainer wraps whatever goes wrong in loading a checkpoint in a bare Exception.
        for cause in (error, error.__context__):
            if isinstance(cause, InputError | OSError):
                print(f"error: {explain(cause)}", file=sys.stderr)
                return
        if not isinstance(error, KeyboardInterrupt):
            previous_hook(kind, error, trace)

    sys.excepthook = hook


def _save_atomically(state: object, filename: str, async_write: bool = False) -> None:
    """torch's own writer would hide why a write failed, and leave the part that it wrote."""
    torch.save(state, buffer := io.BytesIO())
    with replacing(Path(filename), own_folder=True) as stream:
        stream.write(buffer.getbuffer())


def _copy_atomically(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
    """fairseq copies `checkpoint_last.pt` in place, so a kill could leave half of one."""
    with Path(src_path).open("rb") as source, replacing(Path(dst_path), own_folder=True) as copy:
        shutil.copyfileobj(source, copy)
    return True


def _walk_packages_for_hydra(**arguments: Any) -> Iterator[tuple[SimpleNamespace, str, bool]]:
    """hydra loads its plugins through `find_module`, which Python 3.12 removed from finders."""
    loader = SimpleNamespace(load_module=importlib.import_module)
    for _, name, is_package in pkgutil.walk_packages(**arguments):
        yield SimpleNamespace(find_module=lambda name: loader), name, is_package


def adapt_fairseq() -> None:
    """Mend fairseq for use with `--user-dir`. Only its own commands are changed beyond that."""
    if hydra.__version__.startswith("1.0."):
        walking = SimpleNamespace(walk_packages=_walk_packages_for_hydra)
        vars(hydra.core.plugins)["pkgutil"] = walking
    checkpoint_utils.torch_persistent_save = _save_atomically
    PathManager.copy = staticmethod(_copy_atomically)
    torch.serialization.add_safe_globals([argparse.Namespace])
    if is_stock_command():
        vars(torch)["load"] = load_weights
        warnings.filterwarnings("ignore", message="`torch.cuda.amp.autocast", module="fairseq")
        warnings.filterwarnings("ignore", message="'pin_memory' argument is set as true")
        # conda-forge pairs fairseq with a newer hydra, which finds much of its use outdated.
        warnings.filterwarnings("ignore", category=UserWarning, module="hydra")
        warnings.filterwarnings("ignore", message=r"\s*'config' is validated against ConfigStore")
        _report_input_errors_in_one_line()
