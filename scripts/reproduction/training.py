"""Training variants so that what they have in common runs once.

A stage's folder is named by a digest of its command and of the stages that it reads. A variant's
folder is an ordinary run made of links to those, so every `styletx` command opens it.
"""

import hashlib
import json
import sys
import time
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from filelock import FileLock, Timeout
from tqdm import tqdm

from fairseq_styletx.storage.files import replacing
from fairseq_styletx.storage.layout import BIN
from fairseq_styletx.training.job import Job
from fairseq_styletx.training.recipes.catalogue import RECIPES
from fairseq_styletx.training.recipes.stage import USER_DIR, Stage
from fairseq_styletx.training.running.stages import new_manifest, run_stage
from reproduction.variants import Variant

# A stage is finished once its folder has this file, which holds the seconds that it took.
FINISHED = "seconds.v1.txt"
LOG = "log.txt"


@dataclass(frozen=True)
class Run:
    variant: Variant
    job: Job
    out: Path

    @property
    def folder(self) -> Path:
        return self.out / "runs" / self.variant.key

    @cached_property
    def stage_folders(self) -> dict[str, Path]:
        folders: dict[str, Path] = {}
        data = (self.variant.published or self.job.corpus).digest
        for stage in self.variant.stages:
            # Where the data and the package lie says nothing of the result.
            command = [word for word in stage.command if word != USER_DIR and stage.updates]
            read = [
                f.name for n, f in folders.items() if any(w.startswith(f"{n}/") for w in command)
            ]
            identity = json.dumps([data, command, read])
            digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
            folders[stage.name] = self.out / "stages" / f"{stage.name}-{digest}"
        return folders

    @property
    def seconds(self) -> dict[str, float]:
        """What each finished stage took."""
        records = {name: folder / FINISHED for name, folder in self.stage_folders.items()}
        return {name: float(path.read_text()) for name, path in records.items() if path.exists()}

    @property
    def is_trained(self) -> bool:
        return self.seconds.keys() == self.stage_folders.keys()

    def own_seconds(self, runs: list["Run"]) -> float:
        """The time of the stages that not every variant of its table shares."""
        table = [run.stage_folders for run in runs if run.variant.table == self.variant.table]
        return sum(
            seconds
            for name, seconds in self.seconds.items()
            if any(other.get(name) != self.stage_folders[name] for other in table)
        )

    def train(self) -> None:
        """Raises `Timeout` if another process is at one of its stages."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock", timeout=0):
            self._link()
            for stage in self.variant.stages:
                with FileLock(self.stage_folders[stage.name].with_suffix(".lock"), timeout=0):
                    self._run(stage)
            self._link()

    def _link(self) -> None:
        """Leaves a finished run as it is, since another process may be scoring it."""
        settings = RECIPES[self.variant.table](self.job).settings
        manifest = new_manifest({"recipe": self.variant.table, **settings}, self.variant.stages)
        replace(manifest, finished=list(self.seconds), seconds_spent=self.seconds).save(self.folder)
        for name, target in (self.stage_folders | {BIN: self.stage_folders["dictionary"]}).items():
            target.mkdir(parents=True, exist_ok=True)
            if (link := self.folder / name).resolve() != target.resolve():
                link.unlink(missing_ok=True)
                link.symlink_to(Path("../../..") / target.relative_to(self.out))

    def _run(self, stage: Stage) -> None:
        folder, started = self.stage_folders[stage.name], time.monotonic()
        if (folder / FINISHED).exists():
            return
        print(f"{self.variant.key}: {stage.name}", end="", file=sys.stderr, flush=True)
        for _ in run_stage(stage, self.folder, folder / LOG):
            pass
        seconds = time.monotonic() - started
        with replacing(folder / FINISHED) as stream:
            stream.write(f"{seconds:.1f}".encode())
        print(f", done in {tqdm.format_interval(seconds)}", file=sys.stderr)


def train_all(runs: list[Run]) -> None:
    """A run that another process holds up is left for later, so that several share the work."""
    while runs:
        waiting = []
        for run in runs:
            try:
                run.train()
            except Timeout:
                waiting.append(run)
        runs = waiting
        time.sleep(2 * bool(runs))
