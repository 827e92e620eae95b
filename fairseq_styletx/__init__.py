"""Text style transfer for fairseq.

Importing this package is cheap. fairseq's `--user-dir` goes on to import `tasks` and `models`,
which register every component.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.installation import require_full

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer
    from fairseq_styletx.storage.style import Style
    from fairseq_styletx.training.train import train

__all__ = ["DamagedModelError", "InputError", "Style", "StyleTransfer", "train"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name == "StyleTransfer":
        return import_module("fairseq_styletx.api").StyleTransfer
    if name == "Style":
        return import_module("fairseq_styletx.storage.style").Style
    if name == "train":
        require_full("train")
        return import_module("fairseq_styletx.training.train").train
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
