"""The rewriter that is being trained, as it stands, on whatever runs it fastest."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.rewriters.opening import load_classifier
from fairseq_styletx.rewriters.pretrained.onnx.conversion import convert
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork
from fairseq_styletx.rewriters.pretrained.rewriter import NARROW, PretrainedRewriter
from fairseq_styletx.rewriters.pretrained.torch.loading import write_adapter
from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork
from fairseq_styletx.storage.adapter import WEIGHTS
from fairseq_styletx.storage.hub import local_folder


def _on_engine(model: AdaptedModel, scratch: Path) -> PretrainedRewriter | None:
    settings = model.settings
    write_adapter(settings, model.state_dict(), scratch)
    source = local_folder(settings.backbone, settings.revision)
    try:
        convert(settings.backbone, source, scratch, scratch / WEIGHTS, settings.rank)
    except UnsupportedError:
        return None
    network = EngineNetwork(scratch, is_converted=True)
    return PretrainedRewriter(network, load_classifier, NARROW)


@contextmanager
def quick_rewriter(model: AdaptedModel, scratch: Path | None) -> Iterator[PretrainedRewriter]:
    """With a `scratch` folder a CPU uses the engine, whose conversion pays after a few texts."""
    was_training = model.training
    model.eval()
    try:
        on_engine = _on_engine(model, scratch) if scratch and model.device.type == "cpu" else None
        yield on_engine or TorchNetwork(model).rewriter()
    finally:
        model.train(was_training)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
