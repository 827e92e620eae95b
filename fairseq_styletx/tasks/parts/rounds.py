"""Rounds of refinement, for any model: each epoch's offers meet the best of those before."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

from fairseq.dataclass import FairseqDataclass
from omegaconf import II

from fairseq_styletx.compat import option
from fairseq_styletx.storage.pool import Entry, Pool
from fairseq_styletx.tasks.parts.data_parallel import Item, from_first, merged


def turn_of(items: Sequence[Item], size: int, epoch: int, seed: int) -> list[Item]:
    """An epoch's `size` items, or all. None has a second turn before each has had its first."""
    if not 0 < size < len(items):
        return list(items)
    order = Random(seed).sample(items, len(items))
    return [order[place % len(order)] for place in range((epoch - 1) * size, epoch * size)]


@dataclass
class RoundsConfig(FairseqDataclass):
    no_refinement: bool = option(False, "train on each epoch's own rewrites, not the best so far")
    save_dir: str = II("checkpoint.save_dir")


class Rounds:
    def __init__(self, cfg: RoundsConfig) -> None:
        self.folder, self.refines = Path(cfg.save_dir), not cfg.no_refinement
        self.pool = Pool(self.folder)

    def winners(self, epoch: int, propose: Callable[[], list[Entry]]) -> list[Entry]:
        """The winners among all processes' offers. A resumed epoch gets those that it had."""
        if saved := from_first(lambda: self._load(epoch)):
            return saved
        offers = merged(propose())
        return from_first(lambda: self._save(epoch, offers))

    def _load(self, epoch: int) -> list[Entry]:
        has_started = epoch > 1 or any(self.folder.glob("checkpoint*.pt"))
        self.pool.discard_rounds(first=epoch + 1 if has_started else 1)
        return self.pool.load_round(epoch)

    def _save(self, epoch: int, offers: list[Entry]) -> list[Entry]:
        winners = self.pool.refine(offers) if self.refines else offers
        self.pool.save_round(epoch, winners)
        return winners
