"""The papers' judge of style: a convolutional classifier (Kim, 2014).

It has its own network, vocabulary and seed, and takes nothing from `models/text_cnn.py`, whose
blind spots a rewriter is trained to find. It stays on the CPU, where training can be repeated.
"""

import copy
import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence
from tqdm import tqdm

from fairseq_styletx.text.unspaced import fine_tokens

PAD, UNKNOWN = 0, 1
EMBED_DIM, FILTERS, WIDTHS, DROPOUT = 128, 100, (3, 4, 5), 0.5
LEARNING_RATE, BATCH_SIZE = 1e-3, 50
# A small corpus is gone through several times in a round, which would else teach next to nothing.
MOST_ROUNDS, LEAST_UPDATES = 10, 50
HELD_OUT_SHARE, LEAST_GAIN = 0.05, 0.005
MOST_TOKENS = 512


class _Network(nn.Module):
    def __init__(self, vocabulary_size: int, style_count: int) -> None:
        super().__init__()
        embeddings = torch.empty(vocabulary_size, EMBED_DIM).uniform_(-0.25, 0.25)
        embeddings[PAD] = 0
        self.embed = nn.Embedding.from_pretrained(embeddings, freeze=False, padding_idx=PAD)
        # Every sentence has a window of padding alone, so a longer one beside it changes nothing.
        self.convolutions = nn.ModuleList(
            nn.Conv1d(EMBED_DIM, FILTERS, width, padding=width) for width in WIDTHS
        )
        self.dropout = nn.Dropout(DROPOUT)
        self.output = nn.Linear(FILTERS * len(WIDTHS), style_count)

    def forward(self, sentences: list[Tensor]) -> Tensor:
        """The (sentences, styles) logits."""
        channels = self.embed(pad_sequence(sentences, True, PAD)).transpose(1, 2)
        pooled = [convolution(channels).max(-1).values for convolution in self.convolutions]
        return self.output(self.dropout(torch.cat(pooled, -1).relu()))


def _held_out(lines: Sequence[str], styles: Sequence[str]) -> set[str]:
    """Some of each style's distinct lines, so that no repeat of one is trained on."""
    held: set[str] = set()
    for style in sorted(set(styles)):
        own = sorted({line for line, other in zip(lines, styles, strict=True) if other == style})
        count = min(math.ceil(HELD_OUT_SHARE * len(own)), len(own) - 1)
        held.update(own[index] for index in torch.randperm(len(own))[:count])
    return held


class TextCnnJudge:
    """It has scikit-learn's interface, as the other judges do."""

    def fit(self, lines: Sequence[str], styles: Sequence[str]) -> "TextCnnJudge":
        self.classes_, numbers = np.unique(styles, return_inverse=True)
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.default_generator.manual_seed(0)
            held = _held_out(lines, styles)
            train = [index for index, line in enumerate(lines) if line not in held]
            valid = [index for index, line in enumerate(lines) if line in held]
            if not (train and valid):  # The corpus repeats a line or two.
                train = valid = list(range(len(lines)))
            # Words seen once stay unknown, so that the unknown word is learnt too.
            counts = Counter(word for index in train for word in fine_tokens(lines[index]))
            words = [word for word, count in counts.items() if count > 1]
            self._ids = {word: number for number, word in enumerate(words, UNKNOWN + 1)}
            self._network = _Network(UNKNOWN + 1 + len(words), len(self.classes_))
            self._train(self._encode(lines), torch.tensor(numbers), train, valid)
        return self

    def _train(
        self, sentences: list[Tensor], styles: Tensor, train: list[int], valid: list[int]
    ) -> None:
        """Keep the round with the least held-out loss. The styles count equally."""
        network, weights = self._network, 1 / styles.bincount()
        optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
        passes = math.ceil(LEAST_UPDATES * BATCH_SIZE / len(train))
        least_loss, best = math.inf, network.state_dict()
        for _ in range(MOST_ROUNDS):
            network.train()
            order = torch.cat([torch.randperm(len(train)) for _ in range(passes)])
            batches = torch.tensor(train)[order].split(BATCH_SIZE)
            for batch in tqdm(batches, "text-cnn", unit="batch", leave=False, disable=None):
                logits = network([sentences[index] for index in batch.tolist()])
                optimizer.zero_grad()
                functional.cross_entropy(logits, styles[batch], weights).backward()
                optimizer.step()
            logits = self._logits([sentences[index] for index in valid])
            loss = functional.cross_entropy(logits, styles[valid], weights).item()
            if loss < least_loss:
                best = copy.deepcopy(network.state_dict())
            if loss > least_loss - LEAST_GAIN:
                break
            least_loss = loss
        network.load_state_dict(best)

    def _encode(self, lines: Sequence[str]) -> list[Tensor]:
        rows = ([self._ids.get(word, UNKNOWN) for word in fine_tokens(line)] for line in lines)
        return [torch.tensor(row[:MOST_TOKENS] or [PAD]) for row in rows]

    @torch.no_grad()
    def _logits(self, sentences: list[Tensor]) -> Tensor:
        self._network.eval()
        starts = range(0, len(sentences), BATCH_SIZE)
        return torch.cat([self._network(sentences[n : n + BATCH_SIZE]) for n in starts])

    def predict_proba(self, lines: Sequence[str]) -> np.ndarray:
        return self._logits(self._encode(lines)).softmax(-1).numpy()

    def predict(self, lines: Sequence[str]) -> np.ndarray:
        return self.classes_[self.predict_proba(lines).argmax(-1)]
