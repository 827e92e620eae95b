"""The graph of a Llama or Granite language model that reads a tree of tokens.

Each token comes with its `context`: the slots in memory of the tokens before it, and its own.
Texts that begin alike so share that part, and a batch needs no padding tokens. Before any context
stands a prefix, which all tokens attend to in one matrix product. An adapter is an input too, so
one conversion of a backbone serves them all.
"""

import math
from typing import Any

import numpy as np
from onnx import TensorProto

from fairseq_styletx.rewriters.pretrained.onnx.graph import RUNTIME, Graph, integers
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.onnx.weights import HubWeights

PLAIN_ROTATION = {"rope_type": "default"}


class _Llama:
    def __init__(self, graph: Graph, original: HubWeights) -> None:
        self.graph, self.original, config = graph, original, original.config
        self.heads = config["num_attention_heads"]
        self.key_heads = config.get("num_key_value_heads") or self.heads
        self.head_size = config.get("head_dim") or config["hidden_size"] // self.heads
        # Granite has four multipliers of its own.
        self.attention_scale = config.get("attention_multiplier", 1 / math.sqrt(self.head_size))
        self.embedding_scale, self.residual_scale, self.logits_divisor = (
            np.float32(config.get(key, 1))
            for key in ("embedding_multiplier", "residual_multiplier", "logits_scaling")
        )
        # For each matrix product, the shapes of the layers that it joins.
        self.products: list[dict[str, tuple[int, ...]]] = []
        self.tokens = graph.input("tokens", np.int64, ["tokens"])
        self.wanted = graph.input("wanted", np.int64, ["wanted"])
        slots = graph.input("slots", np.int64, ["tokens"])
        context = graph.input("context", np.int64, ["tokens", "length"])
        # 0 for each slot of the context, and minus infinity for its padding.
        self.mask = graph.reshape(graph.input("mask", np.float32, ["tokens", "length"]), 0, 1, -1)
        # The lengths of the prefix and of the contexts.
        self.lengths = graph.input("lengths", np.int64, [2])
        # A slot is a row of memory for each head.
        heads, count = np.arange(self.key_heads, dtype=np.int64), np.int64(self.key_heads)
        first = graph("Mul", graph.reshape(slots, -1, 1, 1), count)
        self.written = graph("Add", first, heads[:, None])
        self.seen = graph("Add", graph("Mul", context, count), heads[:, None, None])
        self.cosines, self.sines = self._rotation(graph.input("places", np.int64, ["tokens"]))

    def _rotation(self, places: str) -> tuple[str, str]:
        graph, config = self.graph, self.original.config
        given = config.get("rope_parameters") or config.get("rope_scaling") or PLAIN_ROTATION
        if given.get("rope_type") != "default":
            raise UnsupportedError(
                f"the engine cannot run {self.original.name}, which scales its positions"
            )
        base = given.get("rope_theta") or config.get("rope_theta", 10_000)
        rates = (base ** -(np.arange(0, self.head_size, 2) / self.head_size)).astype(np.float32)
        places = graph("Cast", graph.reshape(places, -1, 1, 1), to=TensorProto.FLOAT)
        angles = graph("Mul", places, np.concatenate([-rates, rates]))
        return graph("Cos", angles), graph("Sin", angles)

    def _rotated(self, heads: str) -> str:
        graph, half = self.graph, self.head_size // 2
        swapped = graph("Concat", *reversed(graph.split(heads, half, half)), axis=-1)
        return graph("Add", graph("Mul", heads, self.cosines), graph("Mul", swapped, self.sines))

    def _normalised(self, states: str, name: str) -> str:
        weight, epsilon = self.original[f"{name}.weight"], self.original.config["rms_norm_eps"]
        return self.graph("SimplifiedLayerNormalization", states, weight, axis=-1, epsilon=epsilon)

    def _linear(self, states: str, *layers: str) -> str:
        graph, number = self.graph, len(self.products)
        weights = {layer: self.original[f"{layer}.weight"] for layer in layers}
        self.products.append({layer: weight.shape for layer, weight in weights.items()})
        joined = np.concatenate(list(weights.values()))
        down = graph.input(f"down{number}", np.float32, [joined.shape[1], f"rank{number}"])
        up = graph.input(f"up{number}", np.float32, [f"rank{number}", len(joined)])
        change = graph("MatMul", graph("MatMul", states, down), up)
        return graph("Add", graph.linear(states, joined), change)

    def _recalled(self, new: str, number: int) -> tuple[str, str]:
        """Store the tokens' keys or values, and give those of the prefix and of their contexts.

        The former are (heads, length, size), and the latter (heads, tokens, length, size).
        """
        graph, size = self.graph, self.head_size
        memory = graph.input(f"memory{number}", np.float32, ["rows", size])
        filled = graph("ScatterND", memory, self.written, new, name=f"filled{number}")
        graph.output(filled)
        prefix = graph.input(f"prefix{number}", np.float32, [self.key_heads, "prefix", size])
        return prefix, graph("Gather", filled, self.seen)

    def _attention(self, states: str, layer: int) -> str:
        graph, size, name = self.graph, self.head_size, f"model.layers.{layer}.self_attn"
        heads = self._linear(states, *(f"{name}.{kind}_proj" for kind in "qkv"))
        heads = graph.reshape(heads, 0, -1, size)
        placed, values = graph.split(heads, self.heads + self.key_heads, self.key_heads, axis=1)
        queries, keys = graph.split(self._rotated(placed), self.heads, self.key_heads, axis=1)
        queries = graph("Mul", queries, np.float32(self.attention_scale))
        queries = graph.reshape(queries, 0, self.key_heads, -1, size)
        queries = graph("Transpose", queries, perm=[1, 0, 2, 3])
        shared_keys, keys = self._recalled(keys, 2 * layer)
        shared_values, values = self._recalled(values, 2 * layer + 1)
        # With the prefix, all tokens' queries of a head are one matrix.
        together = graph.reshape(queries, 0, -1, size)
        own = graph("FusedMatMul", queries, keys, transB=1, domain=RUNTIME)
        own = graph("Add", own, self.mask)
        shared = graph("FusedMatMul", together, shared_keys, transB=1, domain=RUNTIME)
        rows = graph("Concat", graph("Shape", together, end=2), integers(-1), axis=0)
        scores = graph("Concat", shared, graph("Reshape", own, rows), axis=-1)
        on_shared, on_own = graph.split_by(graph("Softmax", scores), self.lengths, 2)
        of_own = graph("MatMul", graph("Reshape", on_own, graph("Shape", own)), values)
        of_shared = graph("MatMul", on_shared, shared_values)
        mixture = graph("Add", of_own, graph("Reshape", of_shared, graph("Shape", of_own)))
        mixture = graph.reshape(graph("Transpose", mixture, perm=[1, 0, 2, 3]), 0, -1)
        return self._linear(mixture, f"{name}.o_proj")

    def _feed_forward(self, states: str, layer: int) -> str:
        graph, name = self.graph, f"model.layers.{layer}.mlp"
        width = self.original.config["intermediate_size"]
        both = self._linear(states, f"{name}.gate_proj", f"{name}.up_proj")
        gate, up = graph.split(both, width, width)
        gated = graph("Mul", graph("QuickGelu", gate, alpha=1.0, domain=RUNTIME), up)
        return self._linear(gated, f"{name}.down_proj")

    def write(self) -> None:
        graph, original = self.graph, self.original
        table = original["model.embed_tokens.weight"]
        states = graph("Mul", graph.embed(self.tokens, table), self.embedding_scale)
        for layer in range(original.config["num_hidden_layers"]):
            for part, norm in [(self._attention, "input"), (self._feed_forward, "post_attention")]:
                normalised = self._normalised(states, f"model.layers.{layer}.{norm}_layernorm")
                change = graph("Mul", part(normalised, layer), self.residual_scale)
                states = graph("Add", states, change)
        last = self._normalised(graph("Gather", states, self.wanted), "model.norm")
        if "lm_head.weight" in original:
            table = original["lm_head.weight"]
        # What all words share changes no probability, and would cost them precision.
        table -= table.mean(0)
        table /= self.logits_divisor
        graph.output(graph("LogSoftmax", graph.linear(last, table), name="log_probs"))


def write_llama(graph: Graph, original: HubWeights) -> dict[str, Any]:
    """Returns the facts that running it needs."""
    kind = "granite" if original.config.get("model_type") == "granite" else "llama"
    original.require(model_type=kind, hidden_act="silu", attention_bias=False, mlp_bias=False)
    llama, special = _Llama(graph, original), original.settings("tokenizer_config.json")
    llama.write()
    first, end = (special.get(name) for name in ("bos_token", "eos_token"))
    return {
        "layers": original.config["num_hidden_layers"],
        "key_heads": llama.key_heads,
        "head_size": llama.head_size,
        "products": llama.products,
        "first": first["content"] if isinstance(first, dict) else first,
        "end": end["content"] if isinstance(end, dict) else end,
    }
