"""A small rewriter that copies by default and writes where it expects a style word."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.vocabulary import UNK
from fairseq_styletx.models import layers
from fairseq_styletx.models.encoder_decoder import Decoded, EncoderDecoder, Memory, State
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.style_component import RelevanceHead, StyleComponent

LEAST_PROBABILITY = 1e-20


@dataclass
class EditorConfig(FairseqDataclass):
    embed_dim: int = option(128, "size of the word and style embeddings")
    hidden_dim: int = option(224, "size of the GRU states; the encoder's directions share it")
    dropout: float = option(0.0, "dropout on embeddings")
    no_copy: bool = option(False, "switch the copy mechanism off")


def position_signal(places: Tensor, dim: int) -> Tensor:
    """Sines and cosines of (batch, length) places. They tell a word's repeats apart."""
    rates = torch.logspace(0, -2, dim // 2, device=places.device)
    angles = places.unsqueeze(2) * rates
    return torch.cat([angles.sin(), angles.cos()], 2)


@register_model("editor", dataclass=EditorConfig)
class Editor(EncoderDecoder):
    """A bidirectional GRU encoder, a GRU decoder, WST's style component and a pointer.

    Unlike in WST, the revised state does not feed the next step, so the decoder's GRU runs over a
    whole sentence in one call.
    """

    predicts_relevance = True
    written: Tensor

    def __init__(self, cfg: EditorConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        embed, hidden = cfg.embed_dim, cfg.hidden_dim
        self.embed_tokens = layers.token_embedding(self.vocabulary_size, embed)
        self.embed_styles = nn.Embedding(len(corpus.styles), embed)
        self.dropout = nn.Dropout(cfg.dropout)
        self.encoder = nn.GRU(embed, hidden // 2, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(hidden, hidden)
        self.attention_keys = nn.Linear(hidden, hidden, bias=False)
        self.decoder = nn.GRU(embed, hidden, batch_first=True)
        self.mix = nn.Linear(2 * hidden, hidden)
        self.relevance_head = RelevanceHead(hidden, hidden // 4)
        self.style_component = StyleComponent(hidden, len(corpus.styles), hidden, hidden)
        self.output = nn.Linear(hidden, embed)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))
        self.copy_gate = None if cfg.no_copy else nn.Linear(hidden, 1)
        # How often training has asked for each token where it could not be copied.
        self.register_buffer("written", torch.zeros(self.vocabulary_size, dtype=torch.long))

    def likely_tokens(self, count: int) -> Tensor:
        """Those written most, since the pointer brings the rest. Ties go to the commonest."""
        special, others = super().likely_tokens(count).tensor_split([UNK + 1])
        order = self.written[UNK + 1 :].argsort(descending=True, stable=True)
        return torch.cat([special, order[: len(others)] + UNK + 1])

    def forward(
        self, src_tokens: Tensor, prev_output_tokens: Tensor, *args: Any, **kw: Any
    ) -> Decoded:
        if self.training:
            is_new = (prev_output_tokens.unsqueeze(2) != src_tokens.unsqueeze(1)).all(2)
            self.written.index_add_(0, prev_output_tokens.flatten(), is_new.flatten().long())
        return super().forward(src_tokens, prev_output_tokens, *args, **kw)

    def embed(self, tokens: Tensor, places: Tensor, styles: Tensor) -> Tensor:
        dim = self.embed_tokens.embedding_dim
        words = self.dropout(self.embed_tokens(tokens) * dim**0.5)
        return (
            words + self.embed_styles(styles).unsqueeze(1) + position_signal(places, dim).to(words)
        )

    def encode(self, source: Tensor, styles: Tensor) -> tuple[Memory, State]:
        places = torch.arange(source.size(1), device=source.device).unsqueeze(0)
        states = layers.run_unpadded(self.encoder, self.embed(source, places, styles), source)
        hidden = self.bridge(layers.masked_mean(states, source)).tanh()
        return Memory(source, self.attention_keys(states), states), (
            hidden,
            torch.zeros_like(styles),
        )

    def decode(
        self, previous: Tensor, styles: Tensor, memory: Memory, state: State, shortlist: Shortlist
    ) -> Decoded:
        hidden, place = state
        places = place.unsqueeze(1) + torch.arange(previous.size(1), device=previous.device)
        states, hidden = layers.run_rnn(self.decoder, self.embed(previous, places, styles), hidden)
        context = torch.bmm(layers.dot_attention(states, memory), memory.values)
        mixed = self.mix(torch.cat([states, context], -1)).tanh()
        relevance = self.relevance_head(mixed)
        revised = mixed + relevance.unsqueeze(2) * self.style_component(mixed, styles.unsqueeze(1))
        logits = shortlist.logits(self.output(revised), self.embed_tokens.weight, self.output_bias)
        state = hidden[0], place + previous.size(1)
        if self.copy_gate is None:
            return Decoded(logits.log_softmax(-1), state, relevance)
        copying = self.copy_gate(revised).float().sigmoid()
        # A second look at the source, which can skip a word that the first look rejected.
        pointer = layers.dot_attention(revised, memory).float()
        columns = shortlist.columns(memory.tokens).unsqueeze(1).expand_as(pointer)
        probs = (logits.softmax(-1) * (1 - copying)).scatter_add_(2, columns, pointer * copying)
        return Decoded(probs.add_(LEAST_PROBABILITY).log(), state, relevance)
