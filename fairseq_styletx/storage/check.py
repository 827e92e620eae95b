"""The folder of a learnt check: an adapter for a classifier of entailment, and `check.json`."""

import math
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned, write_versioned

FORMAT_VERSION = 2
FILE_NAME = "check.json"
SHIPPED_CHECK = Path(__file__).with_name("shipped") / "check"
DEFAULT_CLASSIFIER = "cross-encoder/nli-deberta-v3-large"


def check_folder() -> Path:
    return Path(os.environ.get("STYLETX_CHECK") or SHIPPED_CHECK).expanduser()


@dataclass(frozen=True)
class CheckSettings:
    """It has learnt what each of its `styles` sounds like, and only the meaning of any other.

    `usable` and `harmful` are logistic regressions on its outputs, by the features' names. Their
    `_with_doubts` twins are for the rewrites of the ready model's adapter, and read its doubts too.
    """

    backbone: str
    revision: str
    rank: int
    styles: list[str]
    usable: dict[str, float] = field(default_factory=lambda: {"verdict usable": 1})
    harmful: dict[str, float] = field(default_factory=lambda: {"verdict harmful": 1})
    usable_with_doubts: dict[str, float] = field(default_factory=dict)
    harmful_with_doubts: dict[str, float] = field(default_factory=dict)

    def regressions(self, has_doubts: bool) -> tuple[dict[str, float], dict[str, float]]:
        if has_doubts and self.usable_with_doubts and self.harmful_with_doubts:
            return self.usable_with_doubts, self.harmful_with_doubts
        return self.usable, self.harmful

    @classmethod
    def load(cls, folder: Path) -> "CheckSettings":
        path = folder / FILE_NAME
        try:
            fields = read_versioned(path, FORMAT_VERSION)
            found = cls(**fields)
            tables = (
                found.usable,
                found.harmful,
                found.usable_with_doubts,
                found.harmful_with_doubts,
            )
            numbers = [found.rank, *(value for own in tables for value in own.values())]
            names = [found.backbone, found.revision, *found.styles]
            if all(map(math.isfinite, numbers)) and set(map(type, names)) == {str}:
                return found
        except (OSError, ValueError, TypeError, KeyError, AttributeError, RecursionError):
            pass
        raise DamagedModelError(f"{path} is missing or damaged; restore it")

    def save(self, folder: Path) -> None:
        write_versioned(folder / FILE_NAME, FORMAT_VERSION, asdict(self))
