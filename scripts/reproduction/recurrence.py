"""Whether the pool had anything to choose: how often sentences recur, and old rewrites stand."""

from itertools import count, takewhile

from fairseq_styletx.storage.pool import Entry, Pool
from reproduction.analysis import Analysis
from reproduction.training import Run

VARIANTS = ["recurring", "no_refinement"]


def rounds_of(pool: Pool) -> list[list[Entry]]:
    return list(takewhile(bool, map(pool.load_round, count(1))))


def count_recurrence(rounds: list[list[Entry]]) -> list[dict[str, int]]:
    """Each round's sentences, those seen before, and those whose last winner is still the winner.

    The pool keeps no losing offers, so a winner that stood may just have been offered again. The
    variant without the pool shows how often that happens.
    """
    last: dict[tuple[int, int], bytes] = {}
    counts = []
    for winners in rounds:
        found = {(winner.sentence, winner.style): winner.rewrite for winner in winners}
        recurred = found.keys() & last.keys()
        stood = sum(found[key] == last[key] for key in recurred)
        counts.append({"sentences": len(found), "recurred": len(recurred), "stood": stood})
        last |= found
    return counts


def analyse(runs: dict[str, Run]) -> Analysis:
    pools = {name: Pool(runs[f"edit/{name}"].folder / "back_translation") for name in VARIANTS}
    counts = {name: count_recurrence(rounds_of(pool)) for name, pool in pools.items()}
    return Analysis("edit_pool", counts)
