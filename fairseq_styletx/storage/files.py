"""Writing files so that an interruption never leaves half of one."""

import errno
import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

# /dev/stdout may lead to an ordinary file, which the shell has opened and may be adding to.
DESCRIPTOR_FOLDERS = (Path("/dev"), Path("/dev/fd"))


@contextmanager
def replacing(
    path: Path, *, mode: int = 0o666, own_folder: bool = False, within: Path | None = None
) -> Iterator[BinaryIO]:
    """Open a file that takes the place and the permissions of `path` once it is complete.

    A new file gets `mode`, less the umask. In a folder of our own the unfinished file has a fixed
    name, so that those of killed writers do not pile up. Elsewhere that name could be a user's.
    `within` is such a folder on the same disk, to keep the unfinished file in.
    """
    if path.exists() and (not path.is_file() or path.parent in DESCRIPTOR_FOLDERS):
        with path.open("ab") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    old = path.stat() if path.exists() else None
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    name = path.name if own_folder else f"{path.name[:50]}.{secrets.token_hex(4)}"
    partial = within / "output.partial" if within else path.with_name(f"{name}.partial")

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, 0o600 if old else mode)

    try:
        with open(partial, "wb", opener=opener) as stream:
            yield stream
        if old:
            _copy_permissions(old, partial)
        partial.replace(path)
    except OSError as error:
        if error.filename in (None, str(partial)):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def as_private_as(paths: Iterable[Path]) -> Iterator[None]:
    """Whoever cannot read all of `paths`, and what they hold, cannot read new files either."""
    mask = 0
    for path in paths:
        for own in [path, *(path.iterdir() if path.is_dir() else ())]:
            mode = own.stat().st_mode if own.exists() else 0o777
            mask |= 0o070 * (not mode & 0o040) | 0o007 * (not mode & 0o004)
    os.umask(mask | (old := os.umask(0o077)))
    try:
        yield
    finally:
        os.umask(old)


def _copy_permissions(old: os.stat_result, path: Path) -> None:
    # Only root may give a file away, and Windows has no owners.
    for owner in [(-1, old.st_gid), (old.st_uid, -1)]:
        with suppress(OSError, AttributeError):
            os.chown(path, *owner)
    path.chmod(stat.S_IMODE(old.st_mode))
