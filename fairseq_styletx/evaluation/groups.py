"""Groups of runs that differ only in their seed."""

import logging
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.errors import InputError
from fairseq_styletx.evaluation.benchmark import Benchmark

logger = logging.getLogger(__name__)


class RunGroup(NamedTuple):
    """`places` are those of its runs among the systems."""

    name: str
    places: range


def place_groups(
    systems: Sequence[Path], given: Sequence[Sequence[str]]
) -> tuple[list[Path], list[RunGroup]]:
    """Each of `given` is a name and then its runs' outputs, which are put after `systems`."""
    paths, groups = list(systems), list[RunGroup]()
    for name, *runs in given:
        if len(runs) < 2:
            raise InputError(f"--group {name} has too few runs; give a name, then two or more")
        if name in (group.name for group in groups):
            raise InputError(f"two groups are named {name}; rename one")
        groups.append(RunGroup(name, range(len(paths), len(paths) + len(runs))))
        paths += map(Path, runs)
    for first, second in combinations(paths[len(systems) :], 2):
        if first.resolve() == second.resolve():
            raise InputError(f"{second} is given to --group twice; give each run once")
    return paths, groups


def check_groups(groups: Sequence[RunGroup], benchmark: Benchmark) -> None:
    """Catch the two slips that would give wrong figures and no error."""
    for name, places in groups:
        if Path(name).is_file() or any(Path(name, d.name).is_file() for d in benchmark.directions):
            raise InputError(f"--group starts with the outputs {name}; put a name before them")
        runs = [benchmark.systems[place] for place in places]
        for (first, outputs), (second, others) in combinations(runs, 2):
            if outputs == others:
                logger.warning(
                    f"{first} and {second} have the same outputs; if they are one run, the "
                    f"deviation of {name} is too small"
                )
