"""Reading and writing files of one sentence a line."""

import codecs
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from fairseq_styletx.errors import InputError


def decode_lines(stream: BinaryIO, name: str) -> Iterator[str]:
    """Yield the lines of a UTF-8 stream as they arrive, without their line endings."""
    number = 0
    for chunk in stream:
        # Unlike str.splitlines, this does not break a line at a form feed or U+2028.
        for line in chunk.splitlines():
            number += 1
            try:
                text = codecs.decode(line, "utf-8-sig")
            except UnicodeDecodeError:
                text = None
            if text is None or "\0" in text:
                raise InputError(f"{name}, line {number}: not UTF-8 text; save it as UTF-8")
            yield text


def read_lines(path: Path) -> list[str]:
    with path.open("rb") as stream:
        return list(decode_lines(stream, str(path)))


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8", newline="\n")
