"""Checked argument types."""

import math
from argparse import ArgumentTypeError
from collections.abc import Callable


def number(
    kind: type[int] | type[float], low: float, high: float = math.inf
) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            value = kind(text)
        except ValueError:
            value = math.nan
        if not (low <= value <= high and math.isfinite(value)):
            what = "a whole number" if kind is int else "a number"
            bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
            raise ArgumentTypeError(f"{text!r} is not {what} {bounds}")
        return value

    return parse
