"""Plot accuracy against BLEU from the output of `styletx evaluate --json`. Needs matplotlib.

Systems named `strength-<number>` are joined in a curve, and the others are drawn as points.
"""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

PREFIX = "strength-"
AXES = {"self_bleu": "BLEU against the source", "bleu": "BLEU against the references"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("image", type=Path)
    args = parser.parse_args()

    systems = {row["system"]: row for row in json.loads(args.report.read_bytes())["systems"]}
    curve = sorted((float(n.removeprefix(PREFIX)), n) for n in systems if n.startswith(PREFIX))
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    for axes, (metric, label) in zip(figure.subplots(1, 2), AXES.items(), strict=True):
        points = {name: (row[metric], row["accuracy"]) for name, row in systems.items()}
        axes.plot(
            *zip(*(points[name] for _, name in curve), strict=True), "o-", label="edit, by strength"
        )
        for strength, name in curve:
            axes.annotate(
                f"{strength:g}", points.pop(name), (6, 0), textcoords="offset points", color="C0"
            )
        points.pop("copy the input")
        axes.scatter(*zip(*points.values(), strict=True), color="grey", label="released outputs")
        for name, point in points.items():
            axes.annotate(
                name, point, (-4, -11), textcoords="offset points", ha="right", fontsize=8
            )
        axes.set(xlabel=label, ylabel="Style accuracy (%)", xlim=(0, None), ylim=(0, 102))
        axes.legend(loc="lower left")
    figure.savefig(args.image, dpi=110)


if __name__ == "__main__":
    main()
