"""Keeping what judges have measured, so that one more system costs only its own scoring."""

import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairseq_styletx.evaluation.protocols import PROTOCOL_VERSION
from fairseq_styletx.storage.files import replacing


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    """An entry is named by a digest of the judges and the texts, so none is ever out of date."""

    folder: Path | None
    judges: str

    def get(self, texts: Any, compute: Callable[[], Any]) -> Any:
        if self.folder is None:
            return compute()
        path = self.folder / f"v{PROTOCOL_VERSION}.{digest([self.judges, texts])[:32]}.json"
        with suppress(FileNotFoundError, ValueError):
            return json.loads(path.read_bytes())
        value = compute()
        with replacing(path) as stream:
            stream.write(json.dumps(value).encode())
        return value


NO_CACHE = Cache(None, "")
