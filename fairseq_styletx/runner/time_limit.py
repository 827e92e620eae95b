"""Sharing `--minutes` among a recipe's stages."""

import math

from fairseq_styletx.recipes.job import LONGEST_ROUND
from fairseq_styletx.recipes.stage import COMMAND_START_SECONDS, Stage

# Starting a training command, and its last validation, fall outside fairseq's clock.
UNTIMED_SECONDS = 2 * COMMAND_START_SECONDS


def budget_seconds(minutes: float | None) -> float:
    """The seconds for the stages, leaving some for reading the data and for the report."""
    return 60 * minutes - min(45, 5 * minutes) if minutes else math.inf


def seconds_allowed(remaining: list[Stage], seconds_left: float) -> float:
    """The first remaining training stage's share of the time left."""
    training = [stage for stage in remaining if stage.updates]
    # The last stage may overrun by a round.
    spare = (seconds_left - UNTIMED_SECONDS * len(training)) * (1 - LONGEST_ROUND)
    claims = [stage.priority * stage.seconds for stage in training]
    return max(1.0, spare * claims[0] / sum(claims))
