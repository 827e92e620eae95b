"""Batches of texts of like length, sized for the device."""

from collections.abc import Iterator, Sequence

CPU_TOKENS, GPU_TOKENS = 1500, 40_000


def batches(lengths: Sequence[int], on_cpu: bool) -> Iterator[list[int]]:
    most = CPU_TOKENS if on_cpu else GPU_TOKENS
    batch: list[int] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[index] > most:
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch
