"""Converting a Hugging Face model for the engine."""

import json
import shutil
from pathlib import Path

from safetensors import SafetensorError

from fairseq_styletx.rewriters.pretrained.onnx.deberta import write_deberta
from fairseq_styletx.rewriters.pretrained.onnx.graph import Graph
from fairseq_styletx.rewriters.pretrained.onnx.layout import (
    FORMAT_VERSION,
    TOKENIZER,
    WEIGHTS,
    UnsupportedError,
    checksum,
)
from fairseq_styletx.rewriters.pretrained.onnx.llama import write_llama
from fairseq_styletx.rewriters.pretrained.onnx.lora import Lora
from fairseq_styletx.rewriters.pretrained.onnx.weights import HubWeights
from fairseq_styletx.storage import hub
from fairseq_styletx.storage.cache import FACTS


def convert(name: str, source: Path, folder: Path, lora: Lora | None) -> None:
    """A language model, or else a classifier with `lora` folded in."""
    with (folder / WEIGHTS).open("wb") as weights:
        graph = Graph(weights)
        try:
            original = HubWeights(name, source)
            if not (source / TOKENIZER).exists():
                raise UnsupportedError(f"the engine cannot run {name}, which has no {TOKENIZER}")
            facts = write_deberta(graph, original, lora) if lora else write_llama(graph, original)
        except (FileNotFoundError, KeyError, ValueError, TypeError, SafetensorError):
            raise hub.damaged(name) from None
    graph.save(folder)
    shutil.copyfile(source / TOKENIZER, folder / TOKENIZER)
    facts |= {"source": str(source.resolve()) if Path(name).is_dir() else name}
    facts |= {"format_version": FORMAT_VERSION, "checksum": checksum(folder)}
    (folder / FACTS).write_text(json.dumps(facts))
