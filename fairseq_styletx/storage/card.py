"""`card.json`: which languages a model knows, and how far its rewrites can be trusted."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from fairseq_styletx.errors import DamagedModelError
from fairseq_styletx.storage.versioned import read_versioned, write_versioned

FORMAT_VERSION = 1
FILE_NAME = "card.json"

# Of a logistic regression, by the features' names.
Coefficients = dict[str, float]


@dataclass(frozen=True)
class Card:
    """Without `languages` any is tried, and without `confidence` none is stated.

    `source_styles` are those that it rewrites from but not into. `failure` is why training failed.
    `easing` multiplies the weights of style, for each style that it names. `megabytes` is the
    memory that it needs on a CPU, if that is much.
    """

    languages: list[str] = field(default_factory=list)
    confidence: Coefficients = field(default_factory=dict)
    source_styles: list[str] = field(default_factory=list)
    failure: str = ""
    easing: dict[str, float] = field(default_factory=dict)
    megabytes: int = 0

    @classmethod
    def load(cls, folder: Path) -> "Card":
        path = folder / FILE_NAME
        if not path.exists():
            return cls()
        key = "format_version"
        try:
            fields = {
                "source_styles": [],
                "failure": "",
                "easing": {},
                "megabytes": 0,
                **read_versioned(path, FORMAT_VERSION),
            }
            for key in ("languages", "source_styles"):
                if not (isinstance(fields[key], list) and set(map(type, fields[key])) <= {str}):
                    raise TypeError(fields[key])
            if not (isinstance(failure := fields[key := "failure"], str) and failure.isprintable()):
                raise TypeError(failure)
            confidence = fields[key := "confidence"]
            if not all(map(math.isfinite, confidence.values())):
                raise ValueError(confidence)
            easing = fields[key := "easing"]
            if not all(0 < value <= 1 for value in easing.values()):
                raise ValueError(easing)
            if type(fields[key := "megabytes"]) is not int:
                raise TypeError(fields[key])
        except (json.JSONDecodeError, RecursionError) as error:
            raise DamagedModelError(f"{path} is damaged ({error}); mend or restore it") from None
        except (ValueError, TypeError, KeyError, AttributeError):
            raise DamagedModelError(f"{path} is damaged at {key!r}; restore or delete it") from None
        return cls(**{name: fields[name] for name in cls.__dataclass_fields__})

    def save(self, folder: Path) -> None:
        write_versioned(folder / FILE_NAME, FORMAT_VERSION, asdict(self))
