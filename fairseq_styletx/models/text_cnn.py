"""The style classifier (Kim, 2014)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn
from torch.nn import functional

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.datasets import length_sorted_batches, pad_sentences
from fairseq_styletx.data.vocabulary import PAD, UNK
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist

SCORING_BATCH = 256


@dataclass
class TextCnnConfig(FairseqDataclass):
    embed_dim: int = option(64, "size of the word embeddings")
    filters: int = option(64, "filters of each width")
    max_filter_width: int = option(4, "filters span one word, two words and so on up to this")
    dropout: float = option(0.3, "dropout on embeddings and pooled features")
    word_dropout: float = option(
        0.0, "hide this share of words in training, so weaker style words are learnt as well"
    )
    embed_std: float = option(
        0.1, "spread of the initial embeddings, which rare words keep as noise"
    )


class Windows(NamedTuple):
    """The convolution of one width, as sums of what each word adds at each place in a window.

    terms is (rows, filters), and rows is (batch, windows, width) numbers of its rows.
    """

    terms: Tensor
    rows: Tensor

    def activations(self) -> Tensor:
        """(batch, windows, filters). The first window holds only the first word, at its end."""
        sums = functional.embedding_bag(self.rows.flatten(0, 1), self.terms, mode="sum")
        return sums.unflatten(0, self.rows.shape[:2])


@register_model("text_cnn", dataclass=TextCnnConfig)
class TextCnn(StyleModel):
    """No layer has a bias, and padding and the end of a sentence embed as zero.

    A window with no word in it then scores zero, the least a ReLU can, so padding changes nothing
    and words alone account for the logits.
    """

    convolutions: Any  # mypy cannot see that a ModuleList holds Conv1d layers.

    def __init__(self, cfg: TextCnnConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        self.embed_tokens = nn.Embedding(self.vocabulary_size, cfg.embed_dim)
        nn.init.normal_(self.embed_tokens.weight, std=cfg.embed_std)
        self.word_dropout = cfg.word_dropout
        self.convolutions = nn.ModuleList(
            nn.Conv1d(cfg.embed_dim, cfg.filters, width, padding=width - 1, bias=False)
            for width in range(1, cfg.max_filter_width + 1)
        )
        self.dropout = nn.Dropout(cfg.dropout)
        self.output = nn.Linear(cfg.filters * cfg.max_filter_width, len(corpus.styles), bias=False)

    def embed(self, tokens: Tensor) -> Tensor:
        return self.embed_tokens(tokens) * (tokens >= UNK).unsqueeze(-1)

    def embed_soft(self, probs: Tensor, shortlist: Shortlist) -> Tensor:
        """The expected embeddings under (batch, length, columns) probabilities."""
        table = self.embed(shortlist.ids)
        return probs.to(table.dtype) @ table

    def classify(self, embedded: Tensor) -> Tensor:
        """The (batch, styles) logits of (batch, length, dim) embeddings."""
        channels = self.dropout(embedded).transpose(1, 2)
        pooled = torch.cat([conv(channels).amax(-1) for conv in self.convolutions], -1)
        return self.output(self.dropout(pooled.relu())).float()

    def forward(self, src_tokens: Tensor) -> Tensor:
        if self.training and self.word_dropout:
            hidden = torch.rand_like(src_tokens, dtype=torch.float) < self.word_dropout
            src_tokens = src_tokens.masked_fill(hidden, PAD)
        return self.classify(self.embed(src_tokens))

    def windows(self, vectors: Tensor, words: Tensor) -> list[Windows]:
        """The convolutions of (batch, length) `words`, which number the rows of `vectors`.

        Rewrites of one sentence share most words, and this multiplies each of those once.
        """
        nothing, vectors = len(vectors), functional.pad(vectors, (0, 0, 0, 1))
        found = []
        for convolution in self.convolutions:
            filters, _, width = convolution.weight.shape
            terms = vectors @ convolution.weight.permute(1, 2, 0).flatten(1)
            padded = functional.pad(words, (width - 1, width - 1), value=nothing)
            rows = padded.unfold(1, width, 1) * width + torch.arange(width, device=words.device)
            found.append(Windows(terms.float().view(-1, filters), rows))
        return found

    def token_windows(self, sentences: Sequence[Sequence[int]]) -> list[Windows]:
        distinct, words = pad_sentences(sentences, self.device).unique(return_inverse=True)
        return self.windows(self.embed(distinct), words)

    def batches(self, lengths: Sequence[int]) -> list[list[int]]:
        return length_sorted_batches(lengths, self.batch_size(SCORING_BATCH))

    def log_probs(self, sentences: Sequence[Sequence[int]]) -> Tensor:
        """Each sentence's log-probability of each style, as (sentences, styles) on the CPU."""
        result = torch.empty(len(sentences), self.output.out_features, device="cpu")
        with self.evaluating():
            for batch in self.batches(list(map(len, sentences))):
                windows = self.token_windows([sentences[index] for index in batch])
                pooled = torch.cat([found.activations().amax(1) for found in windows], 1)
                result[batch] = self.output(pooled.relu()).float().log_softmax(-1).cpu()
        return result
