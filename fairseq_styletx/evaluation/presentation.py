"""Several systems' scores side by side, with a signature of how they were computed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from tabulate import tabulate

from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.evaluation.protocols import HEADINGS, PROTOCOL_VERSION

Systems = list[tuple[str, dict[str, Score]]]


def describe_accuracy(by_style: dict[str, float]) -> str:
    """Each style is shown, since a mean hides a judge that favours one."""
    if not by_style:
        return "not measured, for lack of sentences that it has not seen"
    each = ", ".join(f"{style} {accuracy:.1f}" for style, accuracy in by_style.items())
    return f"{fmean(by_style.values()):.1f} ({each})"


def _precision(metric: str) -> str:
    return ".3f" if metric == "wmd" else ".1f"


def _score_cell(metric: str, score: Score) -> str:
    return format(score, _precision(metric))


def _difference_cell(metric: str, difference: Score) -> str:
    return f"{difference:+{_precision(metric)}} (p={difference.p_value:.3f})"


def _plain(name: str, scores: dict[str, Score]) -> dict[str, Any]:
    return {
        "system": name,
        **{metric: round(score.value, 4) for metric, score in scores.items()},
        "intervals": {m: [round(x, 4) for x in s.interval] for m, s in scores.items()},
    }


@dataclass(frozen=True)
class Report:
    """`left_out` has the names of measures and judges, each with what it lacks."""

    signature: str
    systems: Systems
    held_out_accuracy: dict[str, dict[str, float]] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    differences: Systems = field(default_factory=list)

    def only(self, metrics: Sequence[str]) -> "Report":
        systems = [(name, {m: scores[m] for m in metrics}) for name, scores in self.systems]
        return replace(self, systems=systems)

    def paired(self) -> "Report":
        """With each system's difference from the first, on the same resamples."""
        (_, baseline), *others = self.systems
        differences = [(name, {m: s[m] - baseline[m] for m in s}) for name, s in others]
        return replace(self, signature=f"{self.signature}|test:paired-bs", differences=differences)

    def as_json(self) -> str:
        report = {
            "version": PROTOCOL_VERSION,
            "signature": self.signature,
            "systems": [_plain(*system) for system in self.systems],
            "differences": [
                _plain(name, scores) | {"p": {m: round(s.p_value, 4) for m, s in scores.items()}}
                for name, scores in self.differences
            ],
            "held_out_accuracy": self.held_out_accuracy,
            "left_out": self.left_out,
        }
        return json.dumps(report, indent=2, ensure_ascii=False)

    def as_table(self, markdown: bool = False) -> str:
        parts = []
        for title, systems, cell in [
            ("System", self.systems, _score_cell),
            (f"Minus {self.systems[0][0]}", self.differences, _difference_cell),
        ]:
            if systems:
                headings = [title, *(HEADINGS[metric] for metric in systems[0][1])]
                rows = [[name, *map(cell, scores, scores.values())] for name, scores in systems]
                layout = "github" if markdown else "simple"
                parts.append(tabulate(rows, headings, layout, disable_numparse=True))
        return "\n\n".join([*parts, "\n".join(self._notes())])

    def _notes(self) -> list[str]:
        by_need: dict[str, list[str]] = {}
        for name, need in self.left_out.items():
            by_need.setdefault(need, []).append(HEADINGS.get(name, name))
        return [
            "± is half the width of a 95% bootstrap interval.",
            *(
                f"Held-out accuracy of {name}: {describe_accuracy(by_style)}"
                for name, by_style in self.held_out_accuracy.items()
            ),
            *(f"Left out without {need}: {', '.join(names)}" for need, names in by_need.items()),
            self.signature,
        ]
