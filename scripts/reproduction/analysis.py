"""What each of the papers' figures comes to."""

from dataclasses import dataclass, field
from typing import Any

from matplotlib.figure import Figure

from reproduction.claims import Claim


@dataclass(frozen=True)
class Analysis:
    """`values` go into results.json. A corpus that gives nothing to draw has no `figure`."""

    name: str
    values: dict[str, Any]
    figure: Figure | None = None
    claims: list[Claim] = field(default_factory=list)
