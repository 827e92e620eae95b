"""Aligned texts for a pretrained rewriter, as JSON Lines."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.storage.files import replacing


class Example(NamedTuple):
    """`target` is `source` rewritten into `style`. Unpaired text has none, but its `own_style`.

    The model learns whether the target is `usable` and, if told to `imitate` it, to write it.
    """

    source: str
    target: str
    style: str
    usable: bool = True
    imitate: bool = True
    own_style: str = ""


def read_examples(path: Path, needs_targets: bool = True) -> list[Example]:
    examples = []
    required = ("source", "style", "target") if needs_targets else ("source",)
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            fields = {**json.loads(line)}
        except (ValueError, TypeError, RecursionError):
            raise InputError(f"{where}: not a JSON object; give one a line") from None
        for key in (*required, *({"style", "target", "own_style"} & fields.keys())):
            if not isinstance(fields.get(key), str) or (
                key in required and not fields[key].strip()
            ):
                raise InputError(f"{where}: {key!r} is missing or not text; give it as a string")
        usable = fields.get("usable", True)
        flags = usable, fields.get("imitate", usable)
        if not all(isinstance(flag, bool) for flag in flags):
            raise InputError(f"{where}: give 'usable' and 'imitate' as true or false")
        texts = fields["source"], fields.get("target", ""), fields.get("style", "")
        examples.append(Example(*texts, *flags, fields.get("own_style", "")))
    if not examples:
        raise InputError(f"{path} is empty; give one JSON object a line")
    return examples


def as_lines(examples: Iterable[Example]) -> bytes:
    return "".join(f"{json.dumps(example._asdict())}\n" for example in examples).encode()


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    with replacing(path) as stream:
        stream.write(as_lines(examples))
