"""Sharing `--minutes` among a recipe's stages."""

import math
from itertools import count

from fairseq_styletx.training.recipes.schedules import LONGEST_ROUND
from fairseq_styletx.training.recipes.stage import COMMAND_START_SECONDS, Stage

# Starting a training command, and its last validation, fall outside fairseq's clock.
UNTIMED_SECONDS = 2 * COMMAND_START_SECONDS


def budget_seconds(minutes: float | None) -> float:
    """The seconds for the stages, leaving some for reading the data and for the report."""
    return 60 * minutes - min(45, 5 * minutes) if minutes else math.inf


def seconds_allowed(remaining: list[Stage], seconds_left: float) -> float:
    """The first remaining training stage's share of the time left."""
    training = [stage for stage in remaining if stage.updates]
    # The last stage may overrun by a round.
    seconds_left -= sum(stage.reserved for stage in remaining)
    spare = (seconds_left - UNTIMED_SECONDS * len(training)) * (1 - LONGEST_ROUND)
    claims = [stage.priority * stage.seconds for stage in training]
    return max(1.0, spare * claims[0] / sum(claims))


def planned_seconds(stages: list[Stage], minutes: float | None) -> dict[str, float]:
    """Each training stage's share of a time limit, if every stage takes what it is expected to."""
    seconds_left, shares = budget_seconds(minutes), {}
    for place, stage in enumerate(stages if minutes else ()):
        seconds = stage.seconds
        if stage.updates:
            shares[stage.name] = seconds_allowed(stages[place:], seconds_left)
            seconds = shares[stage.name] + UNTIMED_SECONDS + stage.reserved
        seconds_left -= seconds
    return shares


def too_short(stages: list[Stage], minutes: float | None) -> str | None:
    """A warning, if one core would get too few updates of some stage."""

    def starved(minutes: float | None) -> dict[str, float]:
        shares = planned_seconds(stages, minutes)
        expected = [(s, s.updates * shares[s.name] / s.seconds) for s in stages if s.name in shares]
        return {stage.name: n for stage, n in expected if stage.is_starved_at(n)}

    if not (minutes and (found := starved(minutes))):
        return None
    name = min(found, key=found.__getitem__)
    enough = next(more for more in count(math.ceil(minutes)) if not starved(more))
    return (
        f"--minutes {minutes:g} is too short to learn much: on one core, {name} would get about "
        f"{found[name]:.0f} updates; give {enough} or more"
    )
