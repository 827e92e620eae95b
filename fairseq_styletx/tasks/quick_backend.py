"""The rewriter that is being trained, as it stands, on whatever runs it fastest."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_styletx.backends.choosing import load_classifier
from fairseq_styletx.backends.engine.network import EngineNetwork
from fairseq_styletx.backends.pretrained.backend import NARROW, PretrainedBackend
from fairseq_styletx.backends.torch.loading import write_adapter
from fairseq_styletx.backends.torch.network import TorchNetwork
from fairseq_styletx.engine.conversion import convert
from fairseq_styletx.engine.layout import UnsupportedError
from fairseq_styletx.models.pretrained import PretrainedRewriter
from fairseq_styletx.runs.adapter import WEIGHTS
from fairseq_styletx.runs.hub import local_folder


def _on_engine(model: PretrainedRewriter, scratch: Path) -> PretrainedBackend | None:
    settings = model.settings
    write_adapter(settings, model.state_dict(), scratch)
    source = local_folder(settings.backbone, settings.revision)
    try:
        convert(settings.backbone, source, scratch, scratch / WEIGHTS, settings.rank)
    except UnsupportedError:
        return None
    network = EngineNetwork(scratch, is_converted=True)
    return PretrainedBackend(network, load_classifier, NARROW)


@contextmanager
def quick_backend(model: PretrainedRewriter, scratch: Path | None) -> Iterator[PretrainedBackend]:
    """With a `scratch` folder a CPU uses the engine, whose conversion pays after a few texts."""
    was_training = model.training
    model.eval()
    try:
        on_engine = _on_engine(model, scratch) if scratch and model.device.type == "cpu" else None
        yield on_engine or TorchNetwork(model).backend()
    finally:
        model.train(was_training)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
