"""A model's backbone, with its adapter folded in, as llama.cpp's file of 4 bits a weight."""

from pathlib import Path

import gguf
import numpy as np

from fairseq_styletx.rewriters.pretrained.onnx.lora import Lora
from fairseq_styletx.rewriters.pretrained.onnx.weights import HubWeights
from fairseq_styletx.storage import hub
from fairseq_styletx.storage.adapter import WEIGHTS, AdapterSettings

# The kind that llama.cpp repacks for a CPU's vector units, and so its fastest.
KIND = gguf.GGMLQuantizationType.Q4_0
# For the embeddings, which are the output layer too.
FINER = gguf.GGMLQuantizationType.Q8_0
CONTEXT = 4096


def _describe(writer: gguf.GGUFWriter, original: HubWeights) -> None:
    config, tokenizer = original.config, original.settings("tokenizer.json")
    writer.add_context_length(CONTEXT)
    for add, key in [
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_attention_scale, "attention_multiplier"),
        (writer.add_embedding_scale, "embedding_multiplier"),
        (writer.add_residual_scale, "residual_multiplier"),
        (writer.add_logit_scale, "logits_scaling"),
        (writer.add_eos_token_id, "eos_token_id"),
    ]:
        if key in config:
            add(config[key])
    special = {token["id"]: token["content"] for token in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | special
    numbers, kinds = range(config["vocab_size"]), gguf.TokenType
    # It is sent our tokens, so its own way of cutting text does not matter.
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("default")
    writer.add_token_list([tokens[number] for number in numbers])
    writer.add_token_types([kinds.CONTROL if n in special else kinds.NORMAL for n in numbers])
    merges = tokenizer["model"]["merges"]
    writer.add_token_merges([m if isinstance(m, str) else " ".join(m) for m in merges])
    writer.add_add_bos_token(False)


def write_gguf(model: Path, path: Path) -> None:
    settings = AdapterSettings.load(model)
    original = HubWeights(settings.backbone, hub.local_folder(settings.backbone, settings.revision))
    lora = Lora(settings.backbone, model / WEIGHTS, settings.rank)
    config, partial = original.config, path.with_suffix(".partial")
    writer = gguf.GGUFWriter(partial, config["model_type"], use_temp_file=True)
    _describe(writer, original)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for key in original:
        weight, layer = original[key], key.removesuffix(".weight")
        if layer in lora:
            weight += np.matmul(*lora.factors(layer, weight.shape))
        if count := heads.get(layer.rpartition(".")[2]):
            # llama.cpp rotates neighbouring features, and transformers the two halves.
            weight = (
                weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            )
        name = f"{names[layer]}.weight"
        if weight.ndim == 1:
            writer.add_tensor(name, weight)
        else:
            kind = KIND if layer.endswith("_proj") else FINER
            writer.add_tensor(name, gguf.quantize(weight, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    partial.rename(path)
