"""A run's training curves, read back from its logs."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from fairseq_styletx.storage.log import LogLine

# For each of fairseq's loggers, the values to draw.
DRAWN = {
    "train_inner": {"loss": "training loss"},
    "valid": {
        "valid_accuracy": "validation accuracy",
        "valid_style_accuracy": "greedy output in style, by the run's classifier",
        "valid_self_bleu": "greedy output's overlap with the source",
    },
}


@dataclass(frozen=True)
class Curve:
    title: str
    updates: list[int]
    values: list[float]

    def scaled(self, left: int, right: int, bottom: int, top: int) -> list[tuple[float, float]]:
        low, spread = min(self.values), max(self.values) - min(self.values) or 1
        return [
            (
                round(left + (right - left) * update / max(1, self.updates[-1]), 1),
                round(bottom + (top - bottom) * (value - low) / spread, 1),
            )
            for update, value in zip(self.updates, self.values, strict=True)
        ]


def _records(log: Path) -> Iterator[LogLine]:
    lines = log.read_text("utf-8", "replace").splitlines() if log.exists() else []
    parsed = filter(None, map(LogLine.parse, lines))
    return (record for record in parsed if record.logger in DRAWN and record.message.endswith("}"))


def best_accuracy(log: Path) -> float | None:
    found = (record.stats.get("valid_accuracy") for record in _records(log))
    return max(map(float, filter(None, found)), default=None)


def read_curves(log: Path) -> list[Curve]:
    """Where a resume repeated some updates, the later values stand."""
    points: dict[str, dict[int, float]] = {}
    for record in _records(log):
        stats = record.stats
        update = int(stats.get("num_updates") or stats["valid_num_updates"])
        for key, title in DRAWN[record.logger].items():
            if key in stats:
                points.setdefault(title, {})[update] = float(stats[key])
    return [
        Curve(f"{log.stem}: {title}", sorted(values), [values[u] for u in sorted(values)])
        for title, values in points.items()
    ]
