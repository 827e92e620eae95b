"""The graph of a Llama-like language model that reads a tree of tokens.

Each token comes with its `context`: the slots in memory of the tokens before it, and its own.
Texts that begin alike so share that part, and a batch needs no padding tokens.
"""

import math
from typing import Any

import numpy as np
from onnx import TensorProto

from fairseq_styletx.rewriters.pretrained.onnx.graph import RUNTIME, Graph
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.onnx.weights import HubWeights

PLAIN_ROTATION = {"rope_type": "default"}


class _Llama:
    def __init__(self, graph: Graph, original: HubWeights, rank: int) -> None:
        self.graph, self.original, self.rank, config = graph, original, rank, original.config
        self.heads = config["num_attention_heads"]
        self.key_heads = config.get("num_key_value_heads") or self.heads
        self.head_size = config.get("head_dim") or config["hidden_size"] // self.heads
        self.tokens = graph.input("tokens", np.int64, ["tokens"])
        self.wanted = graph.input("wanted", np.int64, ["wanted"])
        slots = graph.input("slots", np.int64, ["tokens"])
        context = graph.input("context", np.int64, ["tokens", "length"])
        # 0 for each slot of the context, and minus infinity for its padding.
        self.mask = graph.reshape(
            graph.input("mask", np.float32, ["tokens", "length"]), 0, 1, 1, -1
        )
        self.written, self.seen = self._rows(slots), self._rows(context)
        self.cosines, self.sines = self._rotation(graph.input("places", np.int64, ["tokens"]))

    def _rows(self, slots: str) -> str:
        """A slot is a row of memory for each head: (tokens, heads, slots)."""
        graph = self.graph
        first = graph("Mul", graph.reshape(slots, 0, 1, -1), np.int64(self.key_heads))
        return graph("Add", first, np.arange(self.key_heads, dtype=np.int64)[:, None])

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
        weights = [self.original.adapted(layer, self.rank) for layer in layers]
        return self.graph.linear(states, np.concatenate(weights))

    def _recalled(self, new: str, number: int) -> str:
        """Store the tokens' keys or values; give their contexts': (tokens, heads, length, size)."""
        graph = self.graph
        memory = graph.input(f"memory{number}", np.float32, ["rows", self.head_size])
        filled = graph("ScatterND", memory, self.written, new, name=f"filled{number}")
        graph.output(filled)
        return graph("Gather", filled, self.seen)

    def _attention(self, states: str, layer: int) -> str:
        graph, size, name = self.graph, self.head_size, f"model.layers.{layer}.self_attn"
        heads = self._linear(states, *(f"{name}.{kind}_proj" for kind in "qkv"))
        heads = graph.reshape(heads, 0, -1, size)
        placed, values = graph.split(heads, self.heads + self.key_heads, self.key_heads, axis=1)
        queries, keys = graph.split(self._rotated(placed), self.heads, self.key_heads, axis=1)
        queries = graph.reshape(queries, 0, self.key_heads, -1, size)
        keys, values = self._recalled(keys, 2 * layer), self._recalled(values, 2 * layer + 1)
        scores = graph(
            "FusedMatMul", queries, keys, transB=1, alpha=1 / math.sqrt(size), domain=RUNTIME
        )
        mixture = graph("MatMul", graph("Softmax", graph("Add", scores, self.mask)), values)
        return self._linear(graph.reshape(mixture, 0, -1), f"{name}.o_proj")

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
        states = graph.embed(self.tokens, table)
        for layer in range(original.config["num_hidden_layers"]):
            for part, norm in [(self._attention, "input"), (self._feed_forward, "post_attention")]:
                normalised = self._normalised(states, f"model.layers.{layer}.{norm}_layernorm")
                states = graph("Add", states, part(normalised, layer))
        original.check_adapter_is_used_up()
        last = self._normalised(graph("Gather", states, self.wanted), "model.norm")
        if "lm_head.weight" in original:
            table = original["lm_head.weight"]
        # What all words share changes no probability, and would cost them precision.
        table -= table.mean(0)
        graph.output(graph("LogSoftmax", graph.linear(last, table), name="log_probs"))


def write_llama(graph: Graph, original: HubWeights, rank: int) -> dict[str, Any]:
    """Returns the facts that running it needs."""
    original.require(model_type="llama", hidden_act="silu", attention_bias=False, mlp_bias=False)
    llama, special = _Llama(graph, original, rank), original.settings("tokenizer_config.json")
    llama.write()
    first, end = (special.get(name) for name in ("bos_token", "eos_token"))
    return {
        "layers": original.config["num_hidden_layers"],
        "key_heads": llama.key_heads,
        "head_size": llama.head_size,
        "first": first["content"] if isinstance(first, dict) else first,
        "end": end["content"] if isinstance(end, dict) else end,
    }
