"""What `train` asks of a recipe."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from fairseq_styletx.training.recipes.stage import Stage

if TYPE_CHECKING:
    from fairseq_styletx.training.validation.report import RunReport

ALIGNED_HINT = (
    "hint: the files seem to be aligned line by line; --parallel learns far more from that"
)


class Plan(NamedTuple):
    """The last stage makes the run's model. `notes` say what was decided, and what else to try."""

    stages: list[Stage]
    notes: list[str]
    warnings: list[str]


class Recipe(Protocol):
    @property
    def settings(self) -> dict[str, Any]:
        """What must stay the same for a run to resume."""

    def plan(self, is_dry: bool) -> Plan:
        """Refuses what cannot work, before any time is spent. A dry run downloads no weights."""

    def validate(self, run: Path, plan: Plan) -> "RunReport":
        """Score the finished run on validation data, and record its verdict."""
