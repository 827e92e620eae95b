"""Sharing an epoch's preparation among the processes of a data-parallel training."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from torch import distributed

Item = TypeVar("Item")


def rank() -> int:
    return distributed.get_rank() if distributed.is_initialized() else 0


def shard(items: Sequence[Item]) -> list[Item]:
    """This process's part of what every process has."""
    step = distributed.get_world_size() if distributed.is_initialized() else 1
    return list(items[rank() :: step])


def merged(items: list[Item]) -> list[Item]:
    """Every process's items, in the order of their ranks."""
    if not distributed.is_initialized():
        return items
    parts: list[Any] = [None] * distributed.get_world_size()
    distributed.all_gather_object(parts, items)
    return [item for part in parts for item in part]


def from_first(make: Callable[[], list[Item]]) -> list[Item]:
    """What the first process makes. It alone touches the files that all would otherwise write."""
    return merged(make() if rank() == 0 else [])
