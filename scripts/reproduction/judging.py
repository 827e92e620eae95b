"""Scoring rewrites with the judges of `styletx evaluate`, which no variant has seen."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import permutations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from fairseq_styletx import StyleTransfer
from fairseq_styletx.evaluation.inputs import Direction, read_direction
from fairseq_styletx.evaluation.metrics import RESAMPLES, Score, with_intervals
from fairseq_styletx.evaluation.panel import Judges
from fairseq_styletx.formats.lines import DEFAULT_ENCODING, write_lines
from reproduction.published import run_example
from reproduction.training import Run

MOST_VALIDATION_SENTENCES = 1000

# For each split, each metric's score.
Splits = dict[str, dict[str, Score]]


def read_directions(data: Path, styles: list[str], parallel: bool) -> dict[str, list[Direction]]:
    """Test figures are for the report, and validation figures for deciding what to keep."""

    def read(split: str, most: int | None) -> list[Direction]:
        found = (
            read_direction(data, split, *pair, parallel, DEFAULT_ENCODING)
            for pair in permutations(styles, 2)
        )
        return [
            replace(d, sources=d.sources[:most], references=[r[:most] for r in d.references])
            for d in found
        ]

    return {"test": read("test", None), "valid": read("valid", MOST_VALIDATION_SENTENCES)}


def mean_score(values: ArrayLike) -> Score:
    """Like `with_intervals`, it resamples equally many values in the same way."""
    rows = np.asarray(values, float)
    drawn = np.random.default_rng(0).integers(len(rows), size=(RESAMPLES, len(rows)))
    return Score(float(rows.mean()), rows[drawn].mean(1))


@dataclass(frozen=True)
class ScoredRun:
    run: Run
    own_seconds: float
    splits: Splits


def _rewriter(run: Run) -> Callable[[Direction], list[str]]:
    """The papers rewrite a line whole, where `styletx transfer` would cut it into sentences."""
    if run.variant.published:
        folders = str(run.folder), run.variant.stages[-1].name
        return lambda d: run_example("rewrite.sh", *folders, d.target_style, lines=d.sources)
    model = StyleTransfer.load(run.folder)

    def rewrite(d: Direction) -> list[str]:
        results = model.transfer(
            d.sources, d.target_style, source=d.source_style, rerank=run.variant.rerank
        )
        return [result.text for result in results]

    return rewrite


def score_run(run: Run, judges: Judges, directions: dict[str, list[Direction]]) -> Splits:
    """Leaves the rewrites in the run's `outputs` folder."""
    rewrite, splits = _rewriter(run), {}
    for split, own_directions in directions.items():
        measurements = []
        for d in own_directions:
            outputs = rewrite(d)
            write_lines(run.folder / "outputs" / split / d.name, outputs)
            measurements.append(judges.measure(d, outputs))
        splits[split] = with_intervals(measurements)
    return splits
