"""A converted rewriter as the network of search and judging."""

import copy
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from fairseq_styletx.data.prompts import Encoded, Prompts
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.network import Choices, Scored
from fairseq_styletx.rewriters.pretrained.onnx.cache import (
    converted_classifier,
    converted_language_model,
)
from fairseq_styletx.rewriters.pretrained.onnx.drafts import drafts
from fairseq_styletx.rewriters.pretrained.onnx.layout import PREFIXES
from fairseq_styletx.rewriters.pretrained.onnx.lora import Lora
from fairseq_styletx.rewriters.pretrained.onnx.prefixes import PrefixCache
from fairseq_styletx.rewriters.pretrained.onnx.runtime import open_network
from fairseq_styletx.rewriters.pretrained.onnx.tree import Node, Tree
from fairseq_styletx.storage.adapter import WEIGHTS, AdapterSettings

# A step with fewer rows is filled up with drafts.
TOKENS_PER_STEP = 6


class _Row(NamedTuple):
    node: Node
    source: Sequence[int]
    written: tuple[int, ...]


def _log_odds(node: Node, prompts: Prompts) -> float:
    no, yes = prompts.answers
    return node.next[yes] - node.next[no]


class EngineDecoder:
    def __init__(self, tree: Tree, prompts: Prompts, rows: list[_Row], count: int) -> None:
        self._tree, self._prompts, self._rows, self._count = tree, prompts, rows, count

    def choices(self) -> list[Choices]:
        nodes = [row.node for row in self._rows]
        if waiting := [row for row in self._rows if not row.node.knows(self._count)]:
            spare = TOKENS_PER_STEP // len(waiting) - 1
            guesses = [
                row.node.path(draft)[-1]
                for row in waiting
                for draft in drafts(row.source, row.written, spare)
            ]
            self._tree.predict([*nodes, *guesses], self._count)
        return [
            Choices(list(islice(node.next.items(), self._count)), _log_odds(node, self._prompts))
            for node in nodes
        ]

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._rows = [
            _Row(old.node.child(token), old.source, (*old.written, token))
            for old, token in zip((self._rows[row] for row in rows), tokens, strict=True)
        ]


class EngineClassifier:
    def __init__(self, name: str) -> None:
        self._session, self._tokenizer, facts = open_network(converted_classifier(name))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(facts["longest"])
        self._tokenizer.encode_special_tokens = True
        self.labels: Mapping[str, int] = facts["labels"]

    def probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[list[float]]:
        rows = [np.array(self._tokenizer.encode(*pair).ids, np.int64) for pair in pairs]
        return [self._session.run(None, {"tokens": row})[0][0].tolist() for row in rows]


class EngineNetwork:
    on_cpu = True
    chunk_size = 25

    def __init__(self, folder: Path) -> None:
        self.settings = settings = AdapterSettings.load(folder)
        kept = converted_language_model(settings.backbone, settings.revision)
        opened = open_network(kept)
        facts, weights = opened.facts, folder / WEIGHTS if settings.rank else None
        self.prompts = Prompts(opened.tokenizer, facts["first"], facts["end"], settings.chat)
        self.products = facts["products"]
        adapter = Lora(settings.backbone, weights, settings.rank, settings.frozen_layers)
        self._adapted, self._plain = (
            partial(Tree, opened, lora.inputs(self.products), self.prompts.answers)
            for lora in (adapter, Lora(settings.backbone))
        )
        self._prefixes = PrefixCache(self._plain, kept / PREFIXES)
        self._tree = self._adapted()

    def for_one_thread(self, prefix: Sequence[int] = ()) -> "EngineNetwork":
        own = copy.copy(self)
        own._tree = self._plain(self._prefixes[prefix]) if prefix else self._adapted()
        return own

    def _paths(self, texts: Sequence[list[int]]) -> list[list[Node]]:
        self._tree.expect(sum(map(len, texts)))
        return list(map(self._tree.root.path, texts))

    def read(self, rows: Sequence[Encoded]) -> list[Scored]:
        found = {}
        for batch in batches([len(row.tokens) for row in rows], self.on_cpu):
            paths = dict(zip(batch, self._paths([rows[i].tokens for i in batch]), strict=True))
            before = {i: path[rows[i].start - 1 : rows[i].end - 1] for i, path in paths.items()}
            self._tree.predict(node for i in batch for node in [*before[i], paths[i][-1]])
            for i in batch:
                target = zip(before[i], rows[i].tokens[rows[i].start : rows[i].end], strict=True)
                log_probs = np.array([node.next[token] for node, token in target])
                found[i] = Scored(log_probs, _log_odds(paths[i][-1], self.prompts))
        return [found[index] for index in range(len(rows))]

    def decoder(
        self, prompts: Sequence[list[int]], sources: Sequence[Sequence[int]], choices: int
    ) -> EngineDecoder:
        paths = zip(self._paths(prompts), sources, strict=True)
        rows = [_Row(path[-1], source, ()) for path, source in paths]
        return EngineDecoder(self._tree, self.prompts, rows, choices)
