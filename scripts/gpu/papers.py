"""Training the papers by `examples/`, a slice of time at a go. fairseq's checkpoints resume it."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from itertools import permutations
from pathlib import Path

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.versioned import read_versioned, write_versioned
from gpu.corpus import corpus_files, styles_of
from gpu.curves import SAVED, curves
from gpu.pack import ROOT
from gpu.steps import FAILED, PASSED, Outcome, Runner, Step, last_lines, summary, write_text

NAMES = ("sedae", "wst")
PREPARE = "prepare"
FORMAT_VERSION = 1
# An epoch may outlast a slice.
FLAGS = ["--log-format", "json", "--save-interval-updates", "2000", "--keep-interval-updates", "1"]
REWRITING_SECONDS = 35


@dataclass
class Progress:
    """`data` is a digest, and `finished` names the scripts that have run to their end."""

    data: str
    flags: list[str]
    finished: list[str] = field(default_factory=list)

    @classmethod
    def resume(cls, path: Path, data: Path, flags: Sequence[str]) -> "Progress":
        digest = hashlib.sha256()
        for file in corpus_files(data):
            if not file.name.startswith("test."):
                digest.update(file.name.encode() + file.read_bytes())
        wanted = cls(digest.hexdigest(), list(flags))
        if not path.exists():
            return wanted
        try:
            fields = read_versioned(path, FORMAT_VERSION)
            found = cls(**fields)
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError(f"{path} is damaged; delete it, and run the same command") from None
        if (found.data, found.flags) != (wanted.data, wanted.flags):
            other = "other data" if found.data != wanted.data else f"the flags {found.flags}"
            raise InputError(f"{path.parent} was begun with {other}; give the same, or new --work")
        return found

    def save(self, path: Path) -> None:
        write_versioned(path, FORMAT_VERSION, asdict(self))


def _rewriting(paper: str, data: Path, run: Path) -> Iterator[Step]:
    """The test sentences, by the best checkpoint so far."""
    if not any(run.glob(f"**/{paper}/checkpoint_best.pt")):
        return
    for source, target in permutations(styles_of(data), 2):
        if (texts := data / f"test.{source}").is_file():
            output = run.with_name(f"{paper}.{source}-{target}")
            output.unlink(missing_ok=True)
            yield Step(
                output.name, [ROOT / "examples/rewrite.sh", run, paper, target], output, texts
            )


def _state(paper: str, progress: Progress, outcomes: Sequence[Outcome]) -> tuple[str, bool]:
    """In words, and whether all is well."""
    if any(outcome.status == FAILED for outcome in outcomes):
        return "A step failed.", False
    if paper in progress.finished:
        return "Training has finished.", True
    if any(outcome.status == PASSED or SAVED.search(outcome.output) for outcome in outcomes):
        return "Run the same command for the next slice.", True
    return "This slice reached no checkpoint; give more --minutes.", False


def _report(
    paper: str, progress: Progress, outcomes: Sequence[Outcome], folder: Path, out: Path
) -> bool:
    own = [outcome for outcome in outcomes if outcome.name.partition(".")[0] in (PREPARE, paper)]
    logs = [folder / f"{name}.log" for name in (PREPARE, paper)]
    log = "".join(path.read_text("utf-8", "replace") for path in logs if path.exists())
    state, is_well = _state(paper, progress, own)
    failures = [f"## {o.name}\n\n{last_lines(o.errors)}" for o in own if o.status == FAILED]
    write_text(out / f"{paper}.md", f"# {paper}", state, summary(own), *failures, *curves(log))
    write_text(out / f"{paper}.log", log, *(outcome.errors for outcome in own))
    print(f"{out / paper}.md: {state}")
    return is_well


def train_slice(
    runner: Runner,
    papers: Sequence[str],
    data: Path,
    flags: Sequence[str],
    work: Path,
    out: Path,
    deadline: float,
) -> bool:
    """Several papers train side by side, since neither fills a GPU. Returns whether all is well."""
    folder, papers = work / "papers", list(dict.fromkeys(papers))
    run, record, outcomes = folder / "run", folder / "progress.json", list[Outcome]()
    progress = Progress.resume(record, data, flags)
    folder.mkdir(exist_ok=True)

    def train(names: Sequence[str], *folders: Path) -> None:
        steps = [
            Step(
                name,
                [ROOT / f"examples/{name}.sh", *folders, *FLAGS, *flags],
                folder / f"{name}.log",
            )
            for name in names
            if name not in progress.finished
        ]
        for outcome in runner.run_together(steps, deadline - REWRITING_SECONDS, len(names)):
            outcomes.append(outcome)
            progress.finished += [outcome.name] * (outcome.status == PASSED)
            # Until something has been trained, other data or flags do no harm.
            if any(run.glob("**/checkpoint_last.pt")):
                progress.save(record)

    train([PREPARE], data, run)
    if PREPARE in progress.finished:
        train(papers, run)
    steps = [step for paper in papers for step in _rewriting(paper, data, run)]
    for outcome in runner.run_together(steps, deadline, max(1, len(steps))):
        outcomes.append(outcome)
        if outcome.status == PASSED and out != folder:
            shutil.copy(folder / outcome.name, out)
    are_well = [_report(paper, progress, outcomes, folder, out) for paper in papers]
    return all(are_well)
