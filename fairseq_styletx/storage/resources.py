"""What the machine, or the container on it, has to offer."""

import math
import os
import shutil
from contextlib import suppress
from pathlib import Path

import psutil

from fairseq_styletx.errors import UnavailableError

CGROUP = Path("/sys/fs/cgroup")


def _limits(*names: str) -> list[float]:
    """The numbers in a control group's files. None where it sets no limit."""
    with suppress(OSError, ValueError):
        numbers = [float(word) for name in names for word in (CGROUP / name).read_text().split()]
        return numbers if min(numbers) > 0 else []
    return []


def thread_count() -> int:
    """As torch chooses, but within a container's quota."""
    given = os.environ.get("OMP_NUM_THREADS", "")
    if given.isdecimal() and int(given):
        return int(given)
    counts = [psutil.cpu_count(logical=False) or 1]
    counts += [len(os.sched_getaffinity(0))] if hasattr(os, "sched_getaffinity") else []
    quota = _limits("cpu.max") or _limits("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")
    return min(counts + ([math.ceil(quota[0] / quota[1])] if quota else []))


def _within_limits(size: float) -> float:
    return min([size, *_limits("memory.max"), *_limits("memory/memory.limit_in_bytes")])


def total_memory() -> float:
    return _within_limits(psutil.virtual_memory().total)


def require_memory(megabytes: int) -> None:
    free = _within_limits(psutil.virtual_memory().available + psutil.swap_memory().free) / 1e6
    if free < megabytes:
        raise UnavailableError(
            f"the model needs {megabytes:,} MB of memory and {free:,.0f} MB are free; free some"
        )


def require_disk(what: str, size: float, folder: Path) -> None:
    free = shutil.disk_usage(next(p for p in (folder, *folder.parents) if p.exists())).free
    if free < size:
        raise UnavailableError(
            f"{what} needs {size / 1e6:,.0f} MB of disk and {folder} has {free / 1e6:,.0f} MB; "
            "free some, or set HF_HOME"
        )
