"""The graph of a DeBERTa-v3 classifier (He et al., 2021), for one pair of texts at a time."""

import math
from typing import Any

import numpy as np

from fairseq_styletx.formats.corpus.readings import VERDICTS
from fairseq_styletx.rewriters.pretrained.onnx.graph import RUNTIME, Graph, integers
from fairseq_styletx.rewriters.pretrained.onnx.layout import UnsupportedError
from fairseq_styletx.rewriters.pretrained.onnx.lora import Lora
from fairseq_styletx.rewriters.pretrained.onnx.weights import HubWeights


def distance_rows(length: int, buckets: int) -> np.ndarray:
    """The row of the table of positions for each distance, from `1 - length` to `length - 1`.

    Near distances have a row each, and far ones share theirs on a logarithmic scale.
    """
    distances, near = np.arange(1 - length, length), buckets // 2
    share = np.log(np.maximum(abs(distances), near) / near) / np.log((length - 1) / near)
    far = (np.ceil(share * (near - 1)) + near) * np.sign(distances)
    rows = np.where(abs(distances) <= near, distances, far) + buckets
    return rows.clip(0, 2 * buckets - 1).astype(np.int64)


class _Deberta:
    def __init__(self, graph: Graph, original: HubWeights, lora: Lora) -> None:
        self.graph, self.original, config = graph, original, original.config
        self.lora, self._folded = lora, dict[str, np.ndarray]()
        self.width, self.heads = config["hidden_size"], config["num_attention_heads"]
        self.size, self.epsilon = self.width // self.heads, config["layer_norm_eps"]
        self.tokens = graph.input("tokens", np.int64, ["tokens"])
        length, longest = graph("Size", self.tokens), config["max_position_embeddings"]
        zero, one = np.int64(0), np.int64(1)
        # The distances that occur, and for each query and key which of those is theirs.
        occurring = graph("Range", graph("Sub", one, length), length, one)
        table = distance_rows(longest, config["position_buckets"])
        self.rows = graph("Gather", table, graph("Add", occurring, np.int64(longest - 1)))
        places = graph("Range", zero, length, one)
        apart = graph("Sub", graph.reshape(places, -1, 1), places)
        apart = graph("Add", apart, graph("Sub", length, one))
        self.by_query = graph("Expand", apart, integers(self.heads, 1, 1))
        self.by_key = graph("Transpose", self.by_query, perm=[0, 2, 1])
        positions = original["deberta.encoder.rel_embeddings.weight"]
        centred = positions - positions.mean(1, keepdims=True)
        scale, shift = self._pair("deberta.encoder.LayerNorm")
        self.positions = centred / np.sqrt(centred.var(1, keepdims=True) + self.epsilon) * scale
        self.positions += shift

    def _pair(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        if name in self.lora:
            weight = self.original[f"{name}.weight"]
            self._folded[name] = weight + np.matmul(*self.lora.factors(name, weight.shape))
        weight = self._folded[name] if name in self._folded else self.original[f"{name}.weight"]
        return weight, self.original[f"{name}.bias"]

    def _normalised(self, states: str, name: str) -> str:
        parameters = self._pair(f"{name}.LayerNorm")
        return self.graph("LayerNormalization", states, *parameters, epsilon=self.epsilon)

    def _by_head(self, states: str) -> str:
        heads = self.graph.reshape(states, 0, self.heads, self.size)
        return self.graph("Transpose", heads, perm=[1, 0, 2])

    def _products(self, left: str, right: str) -> str:
        scale = 1 / math.sqrt(3 * self.size)
        return self.graph("FusedMatMul", left, right, transB=1, alpha=scale, domain=RUNTIME)

    def _with_positions(self, heads: str, projection: str, choice: str) -> str:
        weight, bias = self._pair(projection)
        positions = self.graph("Gather", self.positions @ weight.T + bias, self.rows)
        products = self._products(heads, self._by_head(positions))
        return self.graph("GatherElements", products, choice, axis=2)

    def _attention(self, states: str, name: str) -> str:
        graph, names = self.graph, [f"{name}.{kind}_proj" for kind in ("query", "key", "value")]
        weight, bias = map(np.concatenate, zip(*map(self._pair, names), strict=True))
        projected = graph.split(graph.linear(states, weight, bias), *[self.width] * 3)
        queries, keys, values = map(self._by_head, projected)
        scores = graph(
            "Sum",
            self._products(queries, keys),
            self._with_positions(queries, names[1], self.by_query),
            graph("Transpose", self._with_positions(keys, names[0], self.by_key), perm=[0, 2, 1]),
        )
        mixture = graph("MatMul", graph("Softmax", scores), values)
        return graph.reshape(graph("Transpose", mixture, perm=[1, 0, 2]), 0, -1)

    def _added(self, states: str, change: str, name: str) -> str:
        change = self.graph.linear(change, *self._pair(f"{name}.dense"))
        return self._normalised(self.graph("Add", states, change), name)

    def write(self) -> None:
        graph, original = self.graph, self.original
        states = graph.embed(self.tokens, original["deberta.embeddings.word_embeddings.weight"])
        states = self._normalised(states, "deberta.embeddings")
        for layer in range(original.config["num_hidden_layers"]):
            name = f"deberta.encoder.layer.{layer}"
            attended = self._attention(states, f"{name}.attention.self")
            states = self._added(states, attended, f"{name}.attention.output")
            wide = graph.linear(states, *self._pair(f"{name}.intermediate.dense"))
            states = self._added(states, graph("Gelu", wide, domain=RUNTIME), f"{name}.output")
            self._folded.clear()
        first = graph("Gather", states, integers(0))
        pooled = graph("Gemm", first, *self._pair("pooler.dense"), transB=1)
        pooled = graph("Gelu", pooled, domain=RUNTIME)
        if not self.lora.rank:
            logits = graph("Gemm", pooled, *self._pair("classifier"), transB=1)
            graph.output(graph("Softmax", logits, name="probabilities"))
            return
        verdicts = graph.reshape(self._output(pooled, "verdicts", 2 * len(VERDICTS)), 2, -1)
        graph.output(graph("LogSoftmax", verdicts, name="verdicts"))
        graph.output(self._output(states, "tokens", 2))
        self.lora.check_used_up()

    def _output(self, states: str, name: str, size: int) -> str:
        """One of the check's own layers."""
        weight = self.lora.take(f"{name}.weight", (size, self.width))
        return self.graph("Gemm", states, weight, self.lora.take(f"{name}.bias", (size,)), transB=1)


def write_deberta(graph: Graph, original: HubWeights, lora: Lora) -> dict[str, Any]:
    """With an adapter it is the check. Returns the facts that running it needs."""
    config = original.config
    original.require(
        model_type="deberta-v2",
        hidden_act="gelu",
        pooler_hidden_act="gelu",
        position_biased_input=False,
        norm_rel_ebd="layer_norm",
        max_relative_positions=-1,
        type_vocab_size=0,
        conv_kernel_size=0,
    )
    if not config.get("share_att_key") or sorted(config["pos_att_type"]) != ["c2p", "p2c"]:
        raise UnsupportedError(f"the engine cannot run {original.name}, which is no DeBERTa-v3")
    _Deberta(graph, original, lora).write()
    labels = {label: int(number) for number, label in config["id2label"].items()}
    return {"labels": labels, "longest": config["max_position_embeddings"]}
