"""Reading and writing lines of text."""

import codecs
import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, cast

from fairseq_styletx.errors import InputError

DEFAULT_ENCODING = "utf-8"
MAX_LINE_LENGTH = 100_000
# Of a table's row, with the columns that are only copied.
MAX_RECORD = 50_000_000
CHUNK_BYTES = 1 << 15

# Text holds no NUL, while binary files and UTF-16 read as UTF-8 do, so one check finds all three.
codecs.register_error("styletx_nul", lambda error: ("\0", error.end))  # type: ignore[attr-defined]


def encoding_named(name: str) -> str:
    try:
        " ".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"{name!r} is not a text encoding, like cp1252 or utf-16") from None
    return codecs.lookup(name).name


def line_batches(stream: io.BufferedIOBase, name: str, encoding: str) -> Iterator[list[str]]:
    """Yield whatever whole lines have arrived, with their endings, without waiting for more."""
    decoder = codecs.getincrementaldecoder(encoding)("styletx_nul")
    count, pending, at_end = 0, "", False
    while not at_end:
        chunk = stream.read1(CHUNK_BYTES)
        at_end = not chunk
        try:
            pending += decoder.decode(chunk, at_end)
        except UnicodeError:
            pending += "\0"
        if count == 0:
            pending = pending.removeprefix("\ufeff")
        # Unlike str.splitlines, this does not break a line at a form feed or U+2028.
        lines = io.StringIO(pending, newline="").readlines()
        for place, line in enumerate(lines):
            if fault := _fault(line, encoding):
                yield lines[:place]
                raise InputError(f"{name}, line {count + place + 1}: {fault}")
        pending = lines.pop() if lines and not at_end and not pending.endswith("\n") else ""
        count += len(lines)
        yield lines


def not_text(encoding: str) -> str:
    return (
        f"not {encoding.upper()} text, or holds a NUL; save it as UTF-8, or name its encoding "
        "with --encoding, such as cp1252 or utf-16"
    )


def _fault(line: str, encoding: str) -> str | None:
    if "\0" in line:
        return not_text(encoding)
    if len(without_ending(line)) > MAX_LINE_LENGTH:
        return f"longer than {MAX_LINE_LENGTH:,} characters; break it into several lines"
    return None


def without_ending(line: str) -> str:
    return line.rstrip("\r\n")


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """A `.gz` file is unpacked as it is read."""
    try:
        with gzip.open(path) if is_compressed(path) else path.open("rb") as stream:
            yield stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{path} is cut short or not gzip; get it again, or rename it") from None


def has_mark(path: Path) -> bool:
    """Whether a file starts with UTF-8's byte order mark."""
    with open_bytes(path) as stream:
        return stream.read(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8


def whole_lines(path: Path, encoding: str) -> Iterator[str]:
    """Long lines too, with their endings, for a parser that limits the texts in them."""
    number = 0
    with (
        open_bytes(path) as stream,
        io.TextIOWrapper(cast(BinaryIO, stream), encoding, "styletx_nul", newline="") as text,
    ):
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD + 1), ""), 1):
                if len(line) > MAX_RECORD:
                    raise InputError(
                        f"{path}, line {number}: longer than {MAX_RECORD:,} characters; give a "
                        "row a line"
                    )
                if "\0" in line:
                    raise InputError(f"{path}, line {number}: {not_text(encoding)}")
                yield line.removeprefix("\ufeff") if number == 1 else line
        except UnicodeError:  # UTF-16 without its mark.
            raise InputError(f"{path}, line {number + 1}: {not_text(encoding)}") from None


def file_lines(path: Path, encoding: str) -> Iterator[str]:
    """A file's lines, with their endings."""
    with open_bytes(path) as stream:
        yield from chain.from_iterable(line_batches(stream, str(path), encoding))


def read_lines(path: Path, encoding: str = DEFAULT_ENCODING) -> list[str]:
    return list(map(without_ending, file_lines(path, encoding)))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", encoding="utf-8", newline="\n") as stream:
        stream.writelines(f"{line}\n" for line in lines)
