"""Rebuild the shipped check from `pairs/verdicts/`, with stock fairseq. Run it again to resume.

It first learns from imitated mistakes and the fast model's, and then from the ready model's. Its
regressions are fitted to rewrites that it has not learnt from. Other flags go to fairseq.
"""

import argparse
import math
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import numpy as np

from fairseq_styletx.formats.corpus.readings import HARMS, USABLE, read_readings
from fairseq_styletx.formats.lines import read_lines, write_lines
from fairseq_styletx.pipeline.protocols import Attempt, Candidate, Request
from fairseq_styletx.rewriters.check.check import LearntCheck
from fairseq_styletx.rewriters.check.engine import EngineVerdicts
from fairseq_styletx.storage.check import CheckSettings
from fairseq_styletx.storage.style import ready_styles
from fit_confidence import fit
from ready.examples import PAIRS
from ready.training import fairseq_train

VERDICTS = PAIRS / "verdicts"
BATCH = 8
# Of the first stage's examples, so many are shown again in the second.
REPLAYED = 300


def train(folder: Path, lines: list[str], flags: list[str]) -> Path:
    write_lines(folder / "train.jsonl", lines)
    write_lines(folder / "valid.jsonl", lines[:BATCH])
    command = f"""
        --task style_check --arch check --criterion checking --styles {",".join(ready_styles())}
        --meaning-styles negative,positive,opposite --max-update {math.ceil(len(lines) / BATCH)}
        --batch-size {BATCH} --disable-validation
        --save-interval-updates 50 --keep-interval-updates 1
    """
    return fairseq_train(folder, folder, [*command.split(), *flags])


def fit_regressions(folder: Path, held_out: Path, suffix: str = "") -> None:
    from sklearn.metrics import roc_auc_score

    settings, readings = CheckSettings.load(folder), read_readings(held_out)
    check = LearntCheck(settings, lambda: EngineVerdicts(folder))
    candidates = [Candidate(r.rewrite, log_probs=r.log_probs) for r in readings]
    requests = [Request(r.source, r.style) for r in readings]
    found = check(list(map(Attempt, requests, candidates)))
    features = [assessment.features for assessment in found]
    fitted: dict[str, Any] = {}
    for name, verdicts in [("usable", [USABLE]), ("harmful", HARMS)]:
        labels = np.array([reading.verdict in verdicts for reading in readings])
        fitted[name + suffix], chances = fit(features, labels)
        print(f"{name}{suffix}: AUC {roc_auc_score(labels, chances):.2f} on {len(labels)} rewrites")
    replace(settings, **fitted).save(folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--out", type=Path, required=True, help="the check will be OUT/check")
    parser.add_argument("--data", type=Path, default=VERDICTS, help="default: pairs/verdicts")
    args, flags = parser.parse_known_args()

    imitated, fast, ready, unchanged = (
        read_lines(args.data / f"{name}.jsonl")
        for name in ("imitated", "fast", "ready", "unchanged")
    )
    first = train(args.out / "first", earlier := imitated + fast, ["--lr=6e-4", *flags])
    Random(1).shuffle(earlier)
    flags = ["--lr=5e-4", "--token-weight=0.1", f"--finetune-from-model={first}", *flags]
    second = train(args.out / "second", 2 * ready + unchanged + earlier[:REPLAYED], flags)

    from fairseq_styletx.training.export import export

    shutil.rmtree(args.out / "check", ignore_errors=True)
    export(second, args.out / "check")
    fit_regressions(args.out / "check", args.data / "held_out.jsonl")
    fit_regressions(args.out / "check", args.data / "with_doubts.jsonl", "_with_doubts")


if __name__ == "__main__":
    main()
