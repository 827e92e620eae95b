"""Random networks of the real models' shapes, which need no download and cost as much to run."""

import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer

from fairseq_styletx.formats.lines import read_lines
from fairseq_styletx.models.check import CheckConfig, CheckModel
from fairseq_styletx.models.devices import best_device
from fairseq_styletx.models.pretrained import VERSION_KEY, AdaptedModel
from fairseq_styletx.rewriters.pretrained.torch.loading import write_adapter
from fairseq_styletx.storage.adapter import WEIGHTS, AdapterSettings
from fairseq_styletx.storage.check import SHIPPED_CHECK, CheckSettings
from fairseq_styletx.storage.finding import SHIPPED
from gpu.inside.sizes import IS_TOY
from gpu.pack import ROOT

MARKERS = ["<|end_of_text|>", "<|start_of_role|>", "<|end_of_role|>"]
SIZES = (
    "vocab_size",
    "hidden_size",
    "intermediate_size",
    "num_hidden_layers",
    "num_attention_heads",
    "num_key_value_heads",
)
# As on a GPU, the vocabulary is larger than the tokeniser's.
TOY = (12000, 64, 64, 2, 4, 2)
ENDS = {"bos_token_id": 0, "eos_token_id": 0, "pad_token_id": 0}
# The sizes, and the other settings, of the backbones of `fast`, `ready` and the check.
SHAPES: dict[str, tuple[tuple[int, ...], dict[str, Any]]] = {
    "LlamaForCausalLM": ((49152, 960, 2560, 32, 15, 5), {"tie_word_embeddings": True, **ENDS}),
    "GraniteForCausalLM": (
        (49159, 2048, 8192, 40, 32, 8),
        {
            "tie_word_embeddings": True,
            "attention_multiplier": 0.015625,
            "embedding_multiplier": 12.0,
            "residual_multiplier": 0.22,
            "logits_scaling": 8.0,
            **ENDS,
        },
    ),
    "DebertaV2ForSequenceClassification": (
        (128100, 1024, 4096, 24, 16),
        {
            "position_buckets": 256,
            "relative_attention": True,
            "position_biased_input": False,
            "share_att_key": True,
            "pos_att_type": ["p2c", "c2p"],
            "norm_rel_ebd": "layer_norm",
            "id2label": {0: "contradiction", 1: "entailment", 2: "neutral"},
        },
    ),
}


def _write_tokenizer(folder: Path, size: int) -> None:
    """Learnt from the project's pairs, so that a text has about as many tokens as usual.

    They have too few words to fill it. The network's other tokens decode to nothing.
    """
    tables = sorted(ROOT.glob("pairs/*.tsv"))[: 1 if IS_TOY else None]
    texts = (cell for path in tables for line in read_lines(path) for cell in line.split("\t"))
    pieces, path = ByteLevelBPETokenizer(), str(folder / "tokenizer.json")
    pieces.train_from_iterator(texts, size, 1, show_progress=False, special_tokens=MARKERS)
    pieces.save(path)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_file=path, eos_token=MARKERS[0])
    tokenizer.save_pretrained(folder)


def write_backbone(architecture: str, folder: Path) -> str:
    sizes, settings = SHAPES[architecture]
    named = dict(zip(SIZES, TOY[: len(sizes)] if IS_TOY else sizes, strict=False))
    is_causal = architecture.endswith("CausalLM")
    pooler = {} if is_causal else {"pooler_hidden_size": named["hidden_size"]}
    kind = getattr(transformers, architecture)
    with best_device():
        network = kind(kind.config_class(**named, **pooler, **settings))
    network.to(torch.bfloat16 if is_causal else torch.float32).save_pretrained(folder)
    _write_tokenizer(folder, named["vocab_size"])
    print(f"A random {architecture} of {network.num_parameters() / 1e6:,.1f}M parameters")
    return str(folder)


def write_ready(scratch: Path) -> None:
    """The shipped model's prompts and the check's settings, on random networks."""
    ready = shutil.copytree(SHIPPED["ready"], scratch / "ready")
    backbone = write_backbone("GraniteForCausalLM", scratch / "granite")
    own = replace(AdapterSettings.load(ready), backbone=backbone, revision="")
    own = replace(own, frozen_layers=1) if IS_TOY else own
    write_adapter(own, AdaptedModel(own, half=True).state_dict(), ready)
    backbone = write_backbone("DebertaV2ForSequenceClassification", scratch / "deberta")
    settings = replace(CheckSettings.load(SHIPPED_CHECK), backbone=backbone, revision="")
    settings.save(scratch / "check")
    adapter = CheckModel(settings, CheckConfig.adapted_layers).state_dict()
    del adapter[VERSION_KEY]
    save_file(adapter, scratch / "check" / WEIGHTS)


if __name__ == "__main__":
    write_ready(Path(sys.argv[1]))
