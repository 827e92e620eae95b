"""`run.json`: what a run folder was asked to be, and how far it has come."""

import json
import math
from collections.abc import Callable
from dataclasses import MISSING, asdict, dataclass, field
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import DamagedModelError, InputError, refuse_newer
from fairseq_styletx.storage.files import replacing
from fairseq_styletx.storage.versioned import versioned

FORMAT_VERSION = 2
FILE_NAME = "run.json"


def damaged(run: Path, key: str, fault: str) -> DamagedModelError:
    return DamagedModelError(
        f"{run / FILE_NAME} is damaged: {key!r} {fault}; mend or restore it, or train again"
    )


def _is_inner_path(value: object) -> bool:
    if not (isinstance(value, str) and value.isprintable()):
        return False
    return bool(Path(value).parts) and not (Path(value).anchor or ".." in Path(value).parts)


def _are_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)


def _are_seconds(value: object) -> bool:
    return isinstance(value, dict) and all(
        isinstance(seconds, int | float) and abs(seconds) < math.inf for seconds in value.values()
    )


# The keys, what they must be, and the test of it.
_RULES: list[tuple[str, str, Callable[[object], bool]]] = [
    (
        "settings transfer_options teacher_options verdict",
        "an object",
        lambda v: isinstance(v, dict),
    ),
    ("stages finished", "a list of names", _are_names),
    ("checkpoint", "a path inside the folder", _is_inner_path),
    (
        "subwords teacher",
        "null or a path inside the folder",
        lambda v: v is None or _is_inner_path(v),
    ),
    ("seconds_spent seconds_allowed", "an object of numbers", _are_seconds),
]


@dataclass
class Manifest:
    # What must stay the same for a run to resume: recipe, seed, minutes and a digest of the data.
    settings: dict[str, Any]
    stages: list[str]
    checkpoint: str
    transfer_options: dict[str, Any]
    # The SentencePiece model, unless the corpus came tokenised.
    subwords: str | None = None
    # The teacher's checkpoint, if the run has one, and the options that change when it rewrites.
    teacher: str | None = None
    teacher_options: dict[str, Any] = field(default_factory=dict)
    finished: list[str] = field(default_factory=list)
    seconds_spent: dict[str, float] = field(default_factory=dict)
    seconds_allowed: dict[str, float] = field(default_factory=dict)
    # Its `grade`, and `findings` that each have a cause and a next step. Version 1 had none.
    verdict: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, run: Path) -> "Manifest":
        path = run / FILE_NAME
        if not path.is_file():
            raise InputError(f"{run} has no {FILE_NAME}; give a folder made by styletx train")
        try:
            fields = json.loads(path.read_bytes())
        except (ValueError, RecursionError) as error:
            raise DamagedModelError(f"{path} is damaged ({error}); mend or restore it") from None
        version = fields.pop("format_version", None) if isinstance(fields, dict) else None
        if not (isinstance(version, int) and version > 0):
            raise damaged(run, "format_version", "must be a whole number above 0")
        refuse_newer(run, version, FORMAT_VERSION)
        if unknown := [key for key in fields if key not in cls.__dataclass_fields__]:
            raise damaged(run, unknown[0], "is unknown")
        for key, known in cls.__dataclass_fields__.items():
            if key not in fields and known.default is known.default_factory is MISSING:
                raise damaged(run, key, "is missing")
        for keys, wanted, holds in _RULES:
            for key in keys.split():
                if key in fields and not holds(fields[key]):
                    raise damaged(run, key, f"must be {wanted}")
        return cls(**fields)

    @classmethod
    def load_finished(cls, run: Path) -> "Manifest":
        manifest = cls.load(run)
        if manifest.unfinished:
            raise InputError(
                f"{run} has not finished its {manifest.unfinished[0]} stage; "
                "run the same styletx train command again to resume"
            )
        return manifest

    def save(self, run: Path) -> None:
        with replacing(run / FILE_NAME, own_folder=True) as stream:
            stream.write(versioned(FORMAT_VERSION, asdict(self)))

    @property
    def unfinished(self) -> list[str]:
        return [stage for stage in self.stages if stage not in self.finished]
