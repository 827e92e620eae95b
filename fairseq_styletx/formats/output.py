"""Where a command writes, and making sure that it is not where it reads."""

import gzip
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import is_compressed
from fairseq_styletx.storage.files import replacing


def _ordinary_file(path: Path | None, descriptor: int) -> os.stat_result | None:
    try:
        found = os.fstat(descriptor) if path is None else path.stat()
    except OSError:
        return None
    return found if stat.S_ISREG(found.st_mode) else None


def refuse_same_file(source: Path | None, out: Path | None) -> None:
    """None is standard input or output, which the shell may have opened on a file."""
    read, written = _ordinary_file(source, 0), _ordinary_file(out, 1)
    if read and written and os.path.samestat(read, written):
        raise InputError(
            f"{out or source or 'the same file'} is both input and output, which would spoil the "
            "originals; write to another file"
        )


@contextmanager
def writing(
    out: Path | None, source: Path | None, within: Path | None = None
) -> Iterator[BinaryIO]:
    """A new file is as private as the `source` whose text it holds."""
    if out is None:
        yield sys.stdout.buffer
        return
    read = _ordinary_file(source, 0)
    with replacing(
        out, mode=0o600 | (read.st_mode & 0o066 if read else 0o066), within=within
    ) as stream:
        if is_compressed(out):
            with gzip.GzipFile("", "wb", fileobj=stream, mtime=0) as packed:
                yield cast(BinaryIO, packed)
        else:
            yield stream
