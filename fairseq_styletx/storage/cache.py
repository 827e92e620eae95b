"""What we keep beside Hugging Face's downloads: converted models, and unfinished jobs."""

import json
import re
import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from fairseq_styletx.storage.hub import cache_folder

FACTS, PROGRESS = "facts.json", "progress"
DAY = 86_400
# A conversion that has not been used for so long goes by itself.
UNUSED_DAYS = 90

_CONVERSION = re.compile(r"v(\d{1,4})-[0-9a-f]{20}(\.partial)?")


class CacheEntry(NamedTuple):
    """`version` is that of a conversion's format. `source` is what it was made from, if known."""

    folder: Path
    version: int | None = None
    source: str = ""

    @property
    def description(self) -> str:
        if self.version is None:
            return "an unfinished job"
        return f"{self.source or 'a model'}, converted"

    def _files(self) -> list[Path]:
        return [path for path in self.folder.rglob("*") if path.is_file()]

    @property
    def size(self) -> int:
        return sum(path.stat().st_size for path in self._files())

    @property
    def unused_days(self) -> float:
        return (time.time() - max(p.stat().st_mtime for p in [self.folder, *self._files()])) / DAY

    def remove(self) -> bool:
        """Unless it is being written. A process that has it loaded is not harmed."""
        lock = self.folder / "lock" if self.version is None else self.folder.with_suffix(".lock")
        with suppress(Timeout, OSError), FileLock(lock, timeout=0):
            # Half of it must not be left under the name of a whole one.
            doomed = self.folder.with_suffix(".partial")
            if doomed != self.folder:
                shutil.rmtree(doomed, ignore_errors=True)
            shutil.rmtree(self.folder.rename(doomed))
            return True
        return False


def _source(folder: Path) -> str:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((folder / FACTS).read_bytes())["source"])
    return ""


def entries() -> list[CacheEntry]:
    root = cache_folder()
    named = ((path, _CONVERSION.fullmatch(path.name)) for path in sorted(root.glob("v*")))
    conversions = [CacheEntry(path, int(found[1]), _source(path)) for path, found in named if found]
    return conversions + [CacheEntry(path) for path in sorted(root.glob(f"{PROGRESS}/*/"))]


def out_of_date(found: Iterable[CacheEntry], version: int) -> list[CacheEntry]:
    """A job's progress never is: it may hold hours of work."""
    return [
        entry
        for entry in found
        if entry.version is not None
        and (
            entry.version < version
            or entry.folder.suffix == ".partial"
            or (Path(entry.source).is_absolute() and not Path(entry.source).exists())
            or entry.unused_days > UNUSED_DAYS
        )
    ]
