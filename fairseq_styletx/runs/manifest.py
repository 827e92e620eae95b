"""`run.json`: what a run folder was asked to be, and how far it has come."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from fairseq_styletx.errors import DamagedModelError, InputError
from fairseq_styletx.files import replacing

FORMAT_VERSION = 1
FILE_NAME = "run.json"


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

    @classmethod
    def load(cls, run: Path) -> "Manifest":
        path = run / FILE_NAME
        if not path.is_file():
            raise InputError(f"{run} has no {FILE_NAME}; give a folder made by styletx train")
        try:
            fields = json.loads(path.read_bytes())
            if fields.pop("format_version") > FORMAT_VERSION:
                raise InputError(f"{run} was made by a newer fairseq-styletx; upgrade to use it")
            manifest = cls(**fields)
            paths = [
                Path(manifest.checkpoint),
                Path(manifest.subwords or ""),
                Path(manifest.teacher or ""),
            ]
            if any(path.is_absolute() or ".." in path.parts for path in paths):
                raise ValueError(paths)
            return manifest
        except (ValueError, TypeError, KeyError, AttributeError):
            raise DamagedModelError(
                f"{path} is damaged; restore it or train into a new folder"
            ) from None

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
        with replacing(run / FILE_NAME) as stream:
            fields = {"format_version": FORMAT_VERSION, **asdict(self)}
            stream.write(json.dumps(fields, indent=2).encode() + b"\n")

    @property
    def unfinished(self) -> list[str]:
        return [stage for stage in self.stages if stage not in self.finished]
