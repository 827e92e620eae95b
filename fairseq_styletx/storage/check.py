"""The folder of a learnt check: an adapter for a classifier of entailment, and `check.json`."""

import math
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned, write_versioned

FORMAT_VERSION = 1
FILE_NAME = "check.json"
SHIPPED_CHECK = Path(__file__).with_name("shipped") / "check"
DEFAULT_CLASSIFIER = "cross-encoder/nli-deberta-v3-large"


def check_folder() -> Path:
    return Path(os.environ.get("STYLETX_CHECK") or SHIPPED_CHECK).expanduser()


@dataclass(frozen=True)
class CheckSettings:
    """It has learnt what each of its `styles` sounds like, and only the meaning of any other.

    `usable` and `harmful` are logistic regressions on its outputs, by the features' names.
    """

    backbone: str
    revision: str
    rank: int
    styles: list[str]
    usable: dict[str, float] = field(default_factory=lambda: {"verdict usable": 1})
    harmful: dict[str, float] = field(default_factory=lambda: {"verdict harmful": 1})

    @classmethod
    def load(cls, folder: Path) -> "CheckSettings":
        path = folder / FILE_NAME
        try:
            fields = read_versioned(path, FORMAT_VERSION)
            found = cls(**fields)
            numbers = [found.rank, *found.usable.values(), *found.harmful.values()]
            names = [found.backbone, found.revision, *found.styles]
            if all(map(math.isfinite, numbers)) and set(map(type, names)) == {str}:
                return found
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        raise DamagedModelError(f"{path} is missing or damaged; restore it")

    def save(self, folder: Path) -> None:
        write_versioned(folder / FILE_NAME, FORMAT_VERSION, asdict(self))
