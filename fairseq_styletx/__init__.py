"""Text style transfer for fairseq.

Importing this package is cheap. fairseq's `--user-dir` goes on to import `tasks` and `models`,
which register every component.
"""

from typing import TYPE_CHECKING

from fairseq_styletx.errors import DamagedModelError, InputError

if TYPE_CHECKING:
    from fairseq_styletx.api import StyleTransfer

__all__ = ["DamagedModelError", "InputError", "StyleTransfer"]
__version__ = "0.1.0"


def __getattr__(name: str) -> object:
    if name != "StyleTransfer":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from fairseq_styletx.api import StyleTransfer

    return StyleTransfer
