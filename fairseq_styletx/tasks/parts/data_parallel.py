"""What the processes of a data-parallel training share: an epoch's preparation, and gradients."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from fairseq.distributed import LegacyDistributedDataParallel
from fairseq.models import distributed_fairseq_model
from torch import distributed, nn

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


class _ReducingWhatTrains(LegacyDistributedDataParallel):
    """fairseq's sends a whole buffer, sized for all parameters and of the first one's type.

    Beside a frozen backbone, that is mostly unused, and rounds the gradients to bfloat16.
    """

    def __init__(self, module: nn.Module, process_group: Any, buffer_size: int) -> None:
        super().__init__(module, process_group, buffer_size)
        if trained := [p for p in module.parameters() if p.requires_grad]:
            self.buffer_size = min(buffer_size, sum(p.numel() for p in trained))
            self.buffer = max(trained, key=nn.Parameter.element_size).new_zeros(self.buffer_size)


def reduce_only_what_trains() -> None:
    vars(distributed_fairseq_model)["LegacyDistributedDataParallel"] = _ReducingWhatTrains
