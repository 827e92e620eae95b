"""The papers at full size. Their settings are in `examples/` alone, whose scripts print them."""

import hashlib
import math
import os
import shlex
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from fairseq_styletx.errors import InputError
from fairseq_styletx.formats.corpus.folder import style_files, training_files
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.storage.layout import BIN, CORPUS
from fairseq_styletx.text.styles import style_name
from fairseq_styletx.training.recipes.stage import COMMAND_START_SECONDS, USER_DIR, Stage

EXAMPLES = Path(__file__).parents[2] / "examples"
# The examples' folders, where the recipes call the same stages otherwise.
STAGE_NAMES = {
    "sedae_denoising": "denoising",
    "sedae": "back_translation",
    "wst_stage1": "reconstruction",
    "wst": "transfer",
}
WORDS_PER_SECOND = 300


def run_example(
    script: str, *arguments: str, lines: Sequence[str] = (), folder: str | Path = "."
) -> list[str]:
    """What it prints, given `lines` to read."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        ["bash", str(EXAMPLES / script), *arguments],
        input="".join(f"{line}\n" for line in lines),
        capture_output=True,
        encoding="utf-8",
        cwd=folder,
        env={**os.environ, "PATH": path, "PYTHONUTF8": "1"},
    )
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2].removeprefix("error: ")
        raise InputError(f"examples/{script} failed: {cause}")
    return result.stdout.split("\n")[:-1]


def _in_a_run(word: str) -> str:
    """A path that a script gives within its RUN, as it is within a variant's folder."""
    if not word.startswith("./"):
        return word
    first, *rest = word.removeprefix("./").split("/")
    return "/".join([(STAGE_NAMES | {"all": f"{CORPUS}/all"}).get(first, first), *rest])


@dataclass(frozen=True)
class Published:
    """`files` has the lines of each `train.<style>` and `valid.<style>`, as they were given."""

    files: dict[str, list[str]]
    seed: int

    @classmethod
    def read(cls, data: Path, seed: int) -> "Published":
        splits = {"train": training_files(data), "valid": style_files(data, "valid")}
        files = {
            f"{split}.{style_name(style)}": read_lines(path)
            for split, paths in splits.items()
            for style, path in paths.items()
        }
        return cls(dict(sorted(files.items())), seed)

    @cached_property
    def sentences(self) -> list[str]:
        return [s for name, lines in self.files.items() if name.startswith("train.") for s in lines]

    @cached_property
    def digest(self) -> str:
        """Of all that decides the binarized sentences."""
        binarizing = [stage.command for stage in self._preparing if not stage.updates]
        return hashlib.sha256(ascii([self.files, binarizing]).encode()).hexdigest()

    def stages(self, paper: str) -> list[Stage]:
        return [*self._preparing, *self._printed(f"{paper}.sh", ".")]

    @cached_property
    def _preparing(self) -> list[Stage]:
        def write(run: Path) -> None:
            for name, lines in (self.files | {"all": self.sentences}).items():
                write_lines(run / CORPUS / name, lines)

        return [Stage(CORPUS, [], 1, action=write), *self._printed("prepare.sh", CORPUS, ".")]

    def _printed(self, script: str, *folders: str) -> list[Stage]:
        with TemporaryDirectory() as scratch:
            for name in self.files:
                write_lines(Path(scratch, CORPUS, name), [])
            lines = run_example(script, *folders, "--dry-run", folder=scratch)
        return [self._stage(list(map(_in_a_run, shlex.split(line)))) for line in lines]

    def _stage(self, command: list[str]) -> Stage:
        stage = Stage("dictionary", command, COMMAND_START_SECONDS)
        if "--dict-only" in command:
            return replace(stage, stale=(f"{BIN}/dict.txt",))
        if styles := stage.values_of("--source-lang"):
            return replace(stage, name=f"binarize_{styles[-1]}")
        for flag, value in {"--user-dir": USER_DIR, "--seed": str(self.seed)}.items():
            command[command.index(flag) + 1] = value

        def number(flag: str) -> float:
            return int(["0", *stage.values_of(flag)][-1]) or math.inf

        count, size = len(self.sentences), number("--batch-size")
        # With too few, a resumed stage would pass for finished, and fairseq may split the last.
        batches = math.ceil(count / size) + 1
        updates = int(min(number("--max-epoch") * batches, number("--max-update")))
        words = updates * size * sum(len(line.split()) for line in self.sentences) / count
        name = stage.values_of("--save-dir")[-1]
        return replace(stage, name=name, updates=updates, seconds=words / WORDS_PER_SECOND)
