"""SE-DAE's encoder-decoder, shared by all styles (Li et al., Section V-C)."""

from dataclasses import dataclass

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.models import layers
from fairseq_styletx.models.encoder_decoder import Decoded, EncoderDecoder, Memory, State
from fairseq_styletx.models.shortlist import Shortlist


@dataclass
class SedaeConfig(FairseqDataclass):
    embed_dim: int = option(512, "size of the word and style embeddings")
    hidden_dim: int = option(512, "size of the LSTM states; the encoder's directions share it")
    dropout: float = option(0.1, "dropout on embeddings and on the decoder's output")
    lexical_shortcut: bool = option(False, layers.LEXICAL_SHORTCUT_HELP)


@dataclass
class SmallSedaeConfig(SedaeConfig):
    embed_dim: int = option(128, "size of the word and style embeddings")
    hidden_dim: int = option(192, "size of the LSTM states; the encoder's directions share it")
    dropout: float = option(0.0, "dropout on embeddings and on the decoder's output")


@register_model("sedae", dataclass=SedaeConfig)
class Sedae(EncoderDecoder):
    """A two-layer bidirectional LSTM encoder and a two-layer LSTM decoder.

    Attention sits between the decoder's layers. Nothing it returns feeds the lower layer, so each
    layer runs over a whole sentence in one fused call.
    """

    def __init__(self, cfg: SedaeConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        embed, hidden = cfg.embed_dim, cfg.hidden_dim
        self.hidden_dim, self.lexical_shortcut = hidden, cfg.lexical_shortcut
        self.embed_scale = embed**0.5
        self.embed_tokens = layers.token_embedding(self.vocabulary_size, embed)
        self.embed_styles = nn.Embedding(len(corpus.styles), embed)
        self.dropout = nn.Dropout(cfg.dropout)
        self.encoder = nn.LSTM(embed, hidden // 2, 2, batch_first=True, bidirectional=True)
        self.bridge = nn.Linear(hidden, 2 * hidden)
        self.attention_keys = nn.Linear(hidden, hidden, bias=False)
        self.lower = nn.LSTM(embed, hidden, batch_first=True)
        self.upper = nn.LSTM(2 * hidden, hidden, batch_first=True)
        self.upper_style = nn.Linear(embed, hidden, bias=False)
        self.output = nn.Linear(2 * hidden, embed)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))
        if cfg.lexical_shortcut:
            self.shortcut_gate = nn.Linear(hidden, 1)

    def encode(self, source: Tensor, styles: Tensor) -> tuple[Memory, State]:
        embedded = self.dropout(self.embed_tokens(source) * self.embed_scale)
        states = layers.run_unpadded(self.encoder, embedded, source)
        values = torch.cat([states, embedded], -1) if self.lexical_shortcut else states
        lower, upper = self.bridge(layers.masked_mean(states, source)).tanh().chunk(2, -1)
        cell = torch.zeros_like(lower)
        return Memory(source, self.attention_keys(states), values), (lower, cell, upper, cell)

    def decode(
        self, previous: Tensor, styles: Tensor, memory: Memory, state: State, shortlist: Shortlist
    ) -> Decoded:
        style = self.embed_styles(styles).unsqueeze(1)
        embedded = self.dropout(self.embed_tokens(previous) * self.embed_scale) + style
        lower, *lower_state = layers.run_lstm(self.lower, embedded, *state[:2])
        attended = torch.bmm(layers.dot_attention(lower, memory), memory.values)
        context = attended[..., : self.hidden_dim]
        upper_input = torch.cat([lower + self.upper_style(style), context], -1)
        upper, *upper_state = layers.run_lstm(self.upper, upper_input, *state[2:])
        features = self.output(self.dropout(torch.cat([upper, context], -1)))
        if self.lexical_shortcut:
            gate = self.shortcut_gate(upper).sigmoid()
            features = features + gate * attended[..., self.hidden_dim :]
        logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
        return Decoded(logits.log_softmax(-1), (*lower_state, *upper_state))


@register_model("sedae_small", dataclass=SmallSedaeConfig)
class SmallSedae(Sedae):
    """The same model, sized for CPUs."""
