"""A converted rewriter as the network of search and judging."""

import copy
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from fairseq_styletx.data.prompts import Encoded, Prompts
from fairseq_styletx.rewriters.pretrained.batching import batches
from fairseq_styletx.rewriters.pretrained.network import Choices, Scored
from fairseq_styletx.rewriters.pretrained.onnx.cache import converted
from fairseq_styletx.rewriters.pretrained.onnx.runtime import open_network
from fairseq_styletx.rewriters.pretrained.onnx.tree import Node, Tree
from fairseq_styletx.storage.adapter import WEIGHTS, AdapterSettings


def _log_odds(node: Node, prompts: Prompts) -> float:
    no, yes = prompts.answers
    return node.next[yes] - node.next[no]


class EngineDecoder:
    def __init__(self, tree: Tree, prompts: Prompts, rows: list[Node], count: int) -> None:
        self._tree, self._prompts, self._rows, self._count = tree, prompts, rows, count

    def choices(self) -> list[Choices]:
        self._tree.predict(self._rows, self._count)
        return [
            Choices(list(islice(row.next.items(), self._count)), _log_odds(row, self._prompts))
            for row in self._rows
        ]

    def advance(self, rows: Sequence[int], tokens: Sequence[int]) -> None:
        self._rows = [self._rows[row].child(t) for row, t in zip(rows, tokens, strict=True)]


class EngineClassifier:
    def __init__(self, name: str) -> None:
        self._session, self._tokenizer, facts = open_network(converted(name))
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

    def __init__(self, folder: Path, is_converted: bool = False) -> None:
        """`folder` has the adapter, and if it `is_converted` the network too."""
        self.settings = settings = AdapterSettings.load(folder)
        if not is_converted:
            folder = converted(
                settings.backbone, settings.revision, folder / WEIGHTS, settings.rank
            )
        self._opened = opened = open_network(folder)
        self.prompts = Prompts(opened.tokenizer, opened.facts["first"], opened.facts["end"])
        self._tree = Tree(opened, self.prompts.answers)

    def for_one_thread(self) -> "EngineNetwork":
        own = copy.copy(self)
        own._tree = Tree(self._opened, self.prompts.answers)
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

    def decoder(self, prompts: Sequence[list[int]], choices: int) -> EngineDecoder:
        rows = [path[-1] for path in self._paths(prompts)]
        return EngineDecoder(self._tree, self.prompts, rows, choices)
