"""Which backbone a run adapts. A few pairs teach a large one more than many teach a small one."""

from pathlib import Path
from typing import NamedTuple

from fairseq_styletx.storage.adapter import DEFAULT_BACKBONE, AdapterSettings
from fairseq_styletx.storage.finding import DEFAULT_MODEL, SHIPPED
from fairseq_styletx.training.job import Job

# What the large one needs. On a CPU its weights alone may take 10 GB.
LEAST_GIGABYTES, LEAST_GPU_GIGABYTES, LEAST_MINUTES = 16, 15, 20
# How much longer than the small one it takes over a pair, on a CPU.
SLOWNESS = 5


class Backbone(NamedTuple):
    """`reason` is said to the user, if it was chosen for them."""

    name: str
    revision: str = ""
    is_large: bool = False
    reason: str = ""


def _obstacle(job: Job) -> str:
    """Why the large one does not suit."""
    hardware = job.hardware
    if job.data.given.writer:
        return "the aim is a model that is faster than the one that writes its pairs"
    least = LEAST_GPU_GIGABYTES if hardware.has_gpu else LEAST_GIGABYTES * hardware.workers
    if hardware.gigabytes < least:
        whose = "GPU" if hardware.has_gpu else "machine"
        return f"a larger one needs {least} GB, and the {whose} has {hardware.gigabytes:.0f}"
    if not hardware.has_gpu and job.data.texts:
        return "without a GPU, a larger one is too slow to learn from unpaired texts"
    if job.minutes and job.minutes < LEAST_MINUTES / hardware.batch_factor:
        return f"a larger one needs {LEAST_MINUTES // hardware.batch_factor} --minutes"
    return ""


def choose_backbone(job: Job) -> Backbone:
    """A run that has begun keeps the one that it has."""
    large = AdapterSettings.load(SHIPPED[DEFAULT_MODEL])
    if name := job.backbone or job.earlier_backbone:
        name = str(Path(name).resolve()) if Path(name).is_dir() else name
        return Backbone(name, large.revision, True) if name == large.backbone else Backbone(name)
    if job.data.given.start:
        return Backbone(DEFAULT_BACKBONE)
    if obstacle := _obstacle(job):
        reason = f"Backbone: {DEFAULT_BACKBONE}, since {obstacle} (--backbone)"
        return Backbone(DEFAULT_BACKBONE, reason=reason)
    reason = (
        f"Backbone: {large.backbone}, since it learns most from a pair, and memory and time allow "
        f"it. --backbone {DEFAULT_BACKBONE} gives a faster model"
    )
    return Backbone(large.backbone, large.revision, True, reason)
