"""Several systems' scores side by side, with a signature of how they were computed."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import Any

from tabulate import tabulate

from fairseq_styletx.evaluation.groups import RunGroup
from fairseq_styletx.evaluation.metrics import Score
from fairseq_styletx.evaluation.protocols import HEADINGS, PROTOCOL_VERSION
from fairseq_styletx.evaluation.t_tests import Contrast, Spread, welch_test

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


def _spread_cell(metric: str, spread: Spread) -> str:
    return f"{spread.mean:{_precision(metric)}} (sd {spread.deviation:{_precision(metric)}})"


def _contrast_cell(metric: str, contrast: Contrast) -> str:
    return format(contrast, _precision(metric))


def plain_spreads(spreads: Mapping[str, Spread]) -> dict[str, Any]:
    return {
        **{metric: round(spread.mean, 4) for metric, spread in spreads.items()},
        "deviations": {metric: round(spread.deviation, 4) for metric, spread in spreads.items()},
    }


def plain_contrasts(contrasts: Mapping[str, Contrast]) -> dict[str, Any]:
    return {
        **{metric: round(contrast.difference, 4) for metric, contrast in contrasts.items()},
        "p": {m: c.p_value and float(f"{c.p_value:.4g}") for m, c in contrasts.items()},
    }


def text_table(headings: Sequence[str], rows: Sequence[Sequence[str]], markdown: bool) -> str:
    return tabulate(rows, headings, "github" if markdown else "simple", disable_numparse=True)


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
    groups: Sequence[RunGroup] = ()

    def only(self, metrics: Sequence[str]) -> "Report":
        systems = [(name, {m: scores[m] for m in metrics}) for name, scores in self.systems]
        return replace(self, systems=systems)

    def paired(self) -> "Report":
        """With each system's difference from the first, on the same resamples."""
        (_, baseline), *others = self.systems
        differences = [(name, {m: s[m] - baseline[m] for m in s}) for name, s in others]
        return replace(self, signature=f"{self.signature}|test:paired-bs", differences=differences)

    @property
    def spreads(self) -> list[tuple[str, dict[str, Spread]]]:
        """Of each group's scores, over its runs."""

        def spread(places: range, metric: str) -> Spread:
            return Spread.of([self.systems[place][1][metric].value for place in places])

        metrics = self.systems[0][1]
        return [(name, {m: spread(places, m) for m in metrics}) for name, places in self.groups]

    @property
    def contrasts(self) -> list[tuple[str, dict[str, Contrast]]]:
        """Each later group's difference from the first."""
        spreads = self.spreads
        return [
            (name, {metric: welch_test(own[metric], spreads[0][1][metric]) for metric in own})
            for name, own in spreads[1:]
        ]

    def as_json(self) -> str:
        report: dict[str, Any] = {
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
        if self.groups:
            report["groups"] = [
                {"group": name, "runs": [self.systems[p][0] for p in places], **plain_spreads(own)}
                for (name, places), (_, own) in zip(self.groups, self.spreads, strict=True)
            ]
            report["group_differences"] = [
                {"group": name, **plain_contrasts(own)} for name, own in self.contrasts
            ]
        return json.dumps(report, indent=2, ensure_ascii=False)

    def as_table(self, markdown: bool = False) -> str:
        tables: list[tuple[str, list[Any], Callable[[str, Any], str]]] = [
            ("System", self.systems, _score_cell),
            (f"Minus {self.systems[0][0]}", self.differences, _difference_cell),
        ]
        if self.groups:
            counted = [
                (f"{name} ({len(places)} runs)", own)
                for (name, places), (_, own) in zip(self.groups, self.spreads, strict=True)
            ]
            tables.append(("Group", counted, _spread_cell))
            tables.append((f"Minus {self.groups[0].name}", self.contrasts, _contrast_cell))
        parts = []
        for title, systems, cell in tables:
            if systems:
                headings = [title, *(HEADINGS[metric] for metric in systems[0][1])]
                rows = [[name, *map(cell, scores, scores.values())] for name, scores in systems]
                parts.append(text_table(headings, rows, markdown))
        return "\n\n".join([*parts, "\n".join(self._notes())])

    def _notes(self) -> list[str]:
        by_need: dict[str, list[str]] = {}
        for name, need in self.left_out.items():
            by_need.setdefault(need, []).append(HEADINGS.get(name, name))
        return [
            "± is half the width of a 95% bootstrap interval.",
            *["sd is the standard deviation between a group's runs."] * bool(self.groups),
            *["Groups are compared by Welch's t-test over their runs."] * (len(self.groups) > 1),
            *(
                f"Held-out accuracy of {name}: {describe_accuracy(by_style)}"
                for name, by_style in self.held_out_accuracy.items()
            ),
            *(f"Left out without {need}: {', '.join(names)}" for need, names in by_need.items()),
            self.signature,
        ]
