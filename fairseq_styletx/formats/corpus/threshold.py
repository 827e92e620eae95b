"""Making two styles of a numeric label, such as stars or a score."""

import math
import re
from dataclasses import dataclass

# As R, pandas, SQL and spreadsheets write a missing number.
MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}


def _number(text: str) -> float:
    # 1,234 may be either a thousand or one, so its comma is left to fail.
    is_ambiguous = re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text)
    value = float(text if is_ambiguous else text.replace(",", ".").replace("\u2212", "-"))
    if not math.isfinite(value):
        raise ValueError(text)
    return value


@dataclass(frozen=True)
class Threshold:
    """A label of at least `high` is high. Any other of at most `low` is low."""

    low: float
    high: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        """From `N` or `LOW:HIGH`. Raises ValueError."""
        bounds = [float(part) for part in text.split(":")]
        if len(bounds) > 2 or not -math.inf < bounds[0] <= bounds[-1] < math.inf:
            raise ValueError(text)
        return cls(bounds[0], bounds[-1])

    def __str__(self) -> str:
        return f"{self.low}:{self.high}"

    def side(self, label: str) -> int | None:
        """0 for low, 1 for high, None for between or missing. Raises ValueError for a word."""
        if (label := label.strip().lower()) in MISSING:
            return None
        value = _number(label)
        return 1 if value >= self.high else 0 if value <= self.low else None
