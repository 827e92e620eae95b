"""JSON files that say which version of their format they have."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import refuse_newer
from fairseq_styletx.storage.files import replacing

KEY = "format_version"


def read_versioned(path: Path, newest: int) -> dict[str, Any]:
    """The other fields. What a damaged file raises is the caller's to explain."""
    fields = {**json.loads(path.read_bytes())}
    refuse_newer(path, fields.pop(KEY), newest)
    return fields


def versioned(version: int, fields: Mapping[str, object]) -> bytes:
    return json.dumps({KEY: version, **fields}, indent=2).encode() + b"\n"


def write_versioned(path: Path, version: int, fields: Mapping[str, object]) -> None:
    with replacing(path) as stream:
        stream.write(versioned(version, fields))
