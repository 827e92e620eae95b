"""The rewriter that is being trained, as it stands, on whatever runs it fastest."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fairseq_styletx.models.pretrained import AdaptedModel
from fairseq_styletx.rewriters.opening import load_classifier
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.rewriter import NARROW, PretrainedRewriter
from fairseq_styletx.rewriters.pretrained.torch.loading import write_adapter
from fairseq_styletx.rewriters.pretrained.torch.network import TorchNetwork


def _on_engine(model: AdaptedModel, scratch: Path) -> PretrainedRewriter | None:
    # Here, so that training on a GPU needs no onnxruntime.
    from fairseq_styletx.rewriters.pretrained.onnx.network import EngineNetwork

    write_adapter(model.settings, model.state_dict(), scratch)
    try:
        return PretrainedRewriter(EngineNetwork(scratch), load_classifier, NARROW)
    except UnsupportedError:
        return None


@contextmanager
def quick_rewriter(model: AdaptedModel, scratch: Path | None) -> Iterator[PretrainedRewriter]:
    """With a `scratch` folder a CPU uses the engine."""
    was_training = model.training
    model.eval()
    try:
        on_engine = _on_engine(model, scratch) if scratch and model.device.type == "cpu" else None
        yield on_engine or TorchNetwork(model).rewriter()
    finally:
        model.train(was_training)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)
