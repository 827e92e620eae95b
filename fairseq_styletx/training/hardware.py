"""What a run trains on."""

from dataclasses import dataclass

from fairseq_styletx.errors import InputError
from fairseq_styletx.storage.resources import total_memory


@dataclass(frozen=True)
class Hardware:
    """`gigabytes` is the memory of a GPU, or else of the machine."""

    has_gpu: bool = False
    workers: int = 1
    gigabytes: float = 0.0

    @classmethod
    def find(cls, workers: int) -> "Hardware":
        from fairseq_styletx.models.devices import gpu_count  # Slow to import.

        gpus = gpu_count()
        if 0 < gpus < workers:
            raise InputError(
                f"--workers is {workers}, but there are {gpus} GPUs; give one for each"
            )
        if not gpus:
            return cls(False, workers, total_memory() / 1e9)
        import torch

        return cls(True, workers, torch.cuda.get_device_properties(0).total_memory / 1e9)

    @property
    def batch_factor(self) -> int:
        """A GPU takes larger batches, and as much more data, so the updates stay as many."""
        return 4 if self.has_gpu else 1

    @property
    def flags(self) -> str:
        flags = f"--distributed-world-size {self.workers}"
        if self.workers > 1:
            # Without the last, a resume would send the checkpoint through an unsafe torch.load.
            flags += " --ddp-backend legacy_ddp --load-checkpoint-on-all-dp-ranks"
        if self.workers > 1 and not self.has_gpu:
            flags += " --distributed-backend gloo"
        return flags
