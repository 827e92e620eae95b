"""Fit a model's confidence to a blind reading of its rewrites, and write it to `card.json`."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from exiting import run_and_exit
from fairseq_styletx.storage.card import Card, Coefficients
from fairseq_styletx.storage.finding import find_model
from ready.tables import read_table

# The inverse of the penalty on standardised features: a few hundred labels need a firm one.
LOOSENESS = 0.1


def fit(
    evidence: Sequence[dict[str, float]], usable: np.ndarray
) -> tuple[Coefficients, np.ndarray]:
    """Also gives each rewrite's chance by a fit that did not see it."""
    names, scaler = DictVectorizer(sparse=False), StandardScaler()
    regression = LogisticRegression(C=LOOSENESS)
    model = make_pipeline(names, scaler, regression)
    folds = StratifiedKFold(shuffle=True, random_state=0)
    held_out = cross_val_predict(model, evidence, usable, cv=folds, method="predict_proba")[:, 1]
    model.fit(evidence, usable)
    weights = regression.coef_[0] / scaler.scale_
    found = dict(zip(names.feature_names_, weights, strict=True))
    found["intercept"] = regression.intercept_[0] - weights @ scaler.mean_
    return {name: round(float(value), 4) for name, value in found.items()}, held_out


def print_thirds(chances: np.ndarray, usable: np.ndarray) -> None:
    thirds = np.array_split(np.argsort(-chances, kind="stable"), 3)
    for name, third in zip(("top", "middle", "bottom"), thirds, strict=True):
        print(
            f"{name} third of {len(chances)}: confidence {chances[third].mean():.0%}, "
            f"usable {usable[third].mean():.0%}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="from rewrite_for_reading.py, and read")
    parser.add_argument("--model", help="whose card to write; without it, the table's is checked")
    args = parser.parse_args()

    column = "evidence" if args.model else "confidence"
    rows = [row for row in read_table(args.table) if row[column]]
    usable = np.array([int(row["usable"]) for row in rows])
    if args.model:
        coefficients, chances = fit([json.loads(row[column]) for row in rows], usable)
        folder = find_model(args.model)
        replace(Card.load(folder), confidence=coefficients).save(folder)
    else:
        chances = np.array([float(row[column]) for row in rows])
    print_thirds(chances, usable)


if __name__ == "__main__":
    run_and_exit(main)
