"""What a run trains on."""

from dataclasses import dataclass

from fairseq_styletx.errors import InputError


@dataclass(frozen=True)
class Hardware:
    has_gpu: bool = False
    workers: int = 1

    @classmethod
    def find(cls, workers: int) -> "Hardware":
        from fairseq_styletx.models.devices import gpu_count  # Slow to import.

        gpus = gpu_count()
        if 0 < gpus < workers:
            raise InputError(
                f"--workers is {workers}, but there are {gpus} GPUs; give one for each"
            )
        return cls(gpus > 0, workers)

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
