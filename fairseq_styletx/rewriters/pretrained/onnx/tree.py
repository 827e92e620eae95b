"""What a language model has read, as a tree of tokens. No beginning of a text is read twice."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from onnxruntime import OrtValue

from fairseq_styletx.rewriters.pretrained.onnx.runtime import Converted

# More at once are no faster, and each has a copy made of its context.
TOKENS_PER_RUN = 96
# Contexts are padded to a multiple of this, so that sums are added up alike in any batch.
ALIGNMENT = 8
# Of keys and values, 160 kB a token in the ready model. Twice this is reserved, and costs nothing
# until it is written to.
USUAL_BYTES = 160_000_000
# Enough for the default search to use what the judge has read.
FEWEST_CHOICES = 16


@dataclass(eq=False, slots=True)
class Node:
    """The last token of a text. `context` has the slots in memory of all its tokens, once read.

    `next` has the log-probabilities of some tokens to follow, the `choices` likeliest first.
    """

    token: int
    parent: "Node | None"
    children: dict[int, "Node"] = field(default_factory=dict)
    context: list[int] = field(default_factory=list)
    next: dict[int, float] = field(default_factory=dict)
    choices: int = 0

    def child(self, token: int) -> "Node":
        if token not in self.children:
            self.children[token] = Node(token, self)
        return self.children[token]

    def knows(self, choices: int) -> bool:
        return self.choices >= max(choices, 1) and self.children.keys() <= self.next.keys()

    def path(self, tokens: Iterable[int]) -> list["Node"]:
        node = self
        return [node := node.child(token) for token in tokens]


class Tree:
    """For one thread. Every prediction covers the tokens of `always`.

    Every text follows the `prefix`, whose keys and values are (parts, heads, length, size).
    """

    def __init__(
        self,
        network: Converted,
        adapter: Mapping[str, np.ndarray],
        always: Sequence[int] = (),
        prefix: np.ndarray | None = None,
    ) -> None:
        self._session, self._always, facts = network.session, always, network.facts
        self._shape = 2 * facts["layers"], facts["key_heads"], facts["head_size"]
        self._usual_size = min(USUAL_BYTES // (4 * math.prod(self._shape)), 10_000)
        self._memory = np.empty((self._shape[0], 0, self._shape[2]), np.float32)
        parts, heads, head_size = self._shape
        self.prefix = (
            np.empty((parts, heads, 0, head_size), np.float32) if prefix is None else prefix
        )
        self._constants = {**adapter, **{f"prefix{n}": part for n, part in enumerate(self.prefix)}}
        self.root, self.size = Node(-1, None), 0

    def prefix_with(self, tokens: Sequence[int]) -> np.ndarray:
        """The prefix, made longer by `tokens`."""
        self.forget()
        self.predict(self.root.path(tokens)[-1:])
        parts, heads, head_size = self._shape
        new = self._memory[:, : self.size * heads].reshape(parts, self.size, heads, head_size)
        return np.ascontiguousarray(np.concatenate([self.prefix, new.transpose(0, 2, 1, 3)], 2))

    def forget(self) -> None:
        self.root, self.size = Node(-1, None), 0

    def expect(self, tokens: int) -> None:
        """Forget all if so many more might not fit. No node from before may be used afterwards."""
        if self.size + tokens > self._usual_size:
            self.forget()

    def predict(self, nodes: Iterable[Node], choices: int = 0) -> None:
        """Fill in each node's `next`, with its children and its likeliest `choices`."""
        wanted = {node: None for node in nodes if not node.knows(choices)}
        unread: dict[Node, None] = {}
        for node in wanted:
            line = [node]
            while (parent := line[-1].parent) and self._is_unread(parent) and parent not in unread:
                line.append(parent)
            unread |= dict.fromkeys(reversed(line))
        order = list(unread)
        for node in order:
            if node.parent and not node.context:
                node.context, self.size = [*node.parent.context, self.size], self.size + 1
        self._make_room()
        # Parents still come first, and each run's contexts are of like length.
        order.sort(key=lambda node: len(node.context))
        runs = -(-len(order) // TOKENS_PER_RUN)
        for number in range(runs):
            batch = order[number * len(order) // runs : (number + 1) * len(order) // runs]
            places = [place for place, node in enumerate(batch) if node in wanted]
            for place, log_probs in zip(places, self._run(batch, places or [0]), strict=False):
                self._note(batch[place], log_probs, max(choices, FEWEST_CHOICES))

    def _is_unread(self, node: Node) -> bool:
        return not node.context and node is not self.root

    def _note(self, node: Node, log_probs: np.ndarray, choices: int) -> None:
        count = min(choices, len(log_probs))
        best = np.argpartition(log_probs, -count)[-count:]
        tokens = [*best[np.argsort(-log_probs[best])].tolist(), *node.children, *self._always]
        node.next = dict(zip(tokens, log_probs[tokens].tolist(), strict=True))
        node.choices = choices

    def _make_room(self) -> None:
        """The memory is both input and output, which makes the runtime fill it in place."""
        (parts, heads, head_size), old = self._shape, self._memory
        if self.size * heads <= old.shape[1]:
            return
        rows = heads * 2 * max(self.size, self._usual_size)
        self._memory = np.zeros((parts, rows, head_size), np.float32)
        self._memory[:, : old.shape[1]] = old
        self._binding = self._session.io_binding()
        for name, constant in self._constants.items():
            self._binding.bind_cpu_input(name, constant)
        for number, part in enumerate(self._memory):
            value = OrtValue.ortvalue_from_numpy(part)
            self._binding.bind_ortvalue_input(f"memory{number}", value)
            self._binding.bind_ortvalue_output(f"filled{number}", value)

    def _run(self, nodes: Sequence[Node], wanted: Sequence[int]) -> np.ndarray:
        lengths = np.array([len(node.context) for node in nodes], np.int64)
        width = -(-int(lengths.max()) // ALIGNMENT) * ALIGNMENT
        is_padding = np.arange(width) >= lengths[:, None]
        inputs = {
            "tokens": np.array([node.token for node in nodes], np.int64),
            "places": self.prefix.shape[2] + lengths - 1,
            "lengths": np.array([self.prefix.shape[2], width], np.int64),
            "slots": np.array([node.context[-1] for node in nodes], np.int64),
            "context": np.array(
                [n.context + [0] * (width - len(n.context)) for n in nodes], np.int64
            ),
            "mask": np.where(is_padding, -np.inf, 0).astype(np.float32),
            "wanted": np.array(wanted, np.int64),
        }
        for name, value in inputs.items():
            self._binding.bind_cpu_input(name, value)
        self._binding.bind_output("log_probs")
        self._session.run_with_iobinding(self._binding)
        return self._binding.get_outputs()[-1].numpy()
