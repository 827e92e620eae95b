"""`steering.json`: what counting words in a style's data showed, for search and reranking.

A few hundred examples teach an adapter how to mend a sentence, but not yet which words must go.
"""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned, versioned

FORMAT_VERSION = 1
FILE_NAME = "steering.json"


@dataclass(frozen=True)
class Steering:
    """In nats: the cost of each token that is no copy, and of keeping each of these `words`."""

    edit_cost: float = 0.0
    words: dict[str, float] = field(default_factory=dict)


def load_steering(folder: Path) -> dict[str, Steering]:
    """By style. A model may have none."""
    path = folder / FILE_NAME
    if not path.exists():
        return {}
    try:
        fields = read_versioned(path, FORMAT_VERSION)
        found = {style: Steering(**own) for style, own in fields["styles"].items()}
        costs = (c for own in found.values() for c in (own.edit_cost, *own.words.values()))
        if not all(map(math.isfinite, costs)):
            raise ValueError
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OverflowError):
        raise DamagedModelError(f"{path} is damaged; restore or delete it") from None
    return found


def as_json(styles: Mapping[str, Steering]) -> bytes:
    return versioned(FORMAT_VERSION, {"styles": {s: asdict(v) for s, v in styles.items()}})
