"""The encoder-decoder with word-level style relevance (Zhou et al., Sections 3.1.1 and 3.2.1)."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.vocabulary import PAD
from fairseq_styletx.models import layers
from fairseq_styletx.models.encoder_decoder import Decoded, EncoderDecoder, Memory, State
from fairseq_styletx.models.optim.two_rate_adam import mark_as_new
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.style_component import RelevanceHead, StyleComponent


@dataclass
class WstConfig(FairseqDataclass):
    embed_dim: int = option(512, "size of the word embeddings")
    hidden_dim: int = option(512, "size of the GRU states; attention has half of it")
    dropout: float = option(0.1, "dropout on the source's embeddings")
    style_component: bool = option(False, "add the neural style component, for stage 2")
    ungated_style: bool = option(False, "apply the component in full to every word, without λ")
    freeze_base: bool = option(False, "train the style component alone")
    attentive_style: bool = option(
        False, "ours: the relevance head and the component also see the attention context"
    )
    lexical_shortcut: bool = option(False, layers.LEXICAL_SHORTCUT_HELP)


@dataclass
class SmallWstConfig(WstConfig):
    embed_dim: int = option(128, "size of the word embeddings")
    hidden_dim: int = option(192, "size of the GRU states; attention has half of it")
    dropout: float = option(0.0, "dropout on the source's embeddings")


class DecoderStep(NamedTuple):
    """The revised state, the output layer's input, and the relevance of the word to come."""

    hidden: Tensor
    features: Tensor
    relevance: Tensor


@register_model("wst", dataclass=WstConfig)
class Wst(EncoderDecoder):
    """Attention and the style component both feed the recurrence, so decoding is step by step."""

    predicts_relevance = True

    def __init__(self, cfg: WstConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        embed, hidden = cfg.embed_dim, cfg.hidden_dim
        self.hidden_dim, self.embed_scale = hidden, embed**0.5
        self.gated, self.attentive_style = not cfg.ungated_style, cfg.attentive_style
        self.embed_tokens = layers.token_embedding(self.vocabulary_size, embed)
        self.dropout = nn.Dropout(cfg.dropout)
        self.encoder = nn.GRU(embed, hidden, batch_first=True)
        self.attention_keys = nn.Linear(hidden, hidden // 2)
        self.attention_query = nn.Linear(hidden, hidden // 2, bias=False)
        self.attention_energy = nn.Linear(hidden // 2, 1, bias=False)
        self.decoder = nn.GRUCell(embed + hidden, hidden)
        self.output = nn.Linear(hidden, embed)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))
        self.shortcut_gate = nn.Linear(hidden, 1) if cfg.lexical_shortcut else None
        view = 2 * hidden if cfg.attentive_style else hidden
        self.relevance_head = RelevanceHead(view, hidden // 2)
        self.requires_grad_(not cfg.freeze_base)
        self.style_component = None
        if cfg.style_component:
            self.style_component = StyleComponent(embed + view, len(corpus.styles), hidden, hidden)
            mark_as_new(self.style_component)

    def upgrade_state_dict_named(self, state_dict: dict[str, Tensor], name: str) -> None:
        """Let stage 2 start from a stage 1 checkpoint, which has no style component."""
        super().upgrade_state_dict_named(state_dict, name)
        if self.style_component is not None:
            for key, value in self.style_component.state_dict(prefix="style_component.").items():
                state_dict.setdefault(key, value)

    def encode(self, source: Tensor, styles: Tensor) -> tuple[Memory, State]:
        embedded = self.dropout(self.embed_tokens(source) * self.embed_scale)
        states = layers.run_rnn(self.encoder, embedded)[0]
        last = states[torch.arange(len(source), device=source.device), (source != PAD).sum(1) - 1]
        values = states if self.shortcut_gate is None else torch.cat([states, embedded], -1)
        return Memory(source, self.attention_keys(states), values), (last,)

    def step(self, previous: Tensor, styles: Tensor, memory: Memory, hidden: Tensor) -> DecoderStep:
        """Eq. 1, 2, 6 and 8 to 10. previous is a real or soft word, as (batch, dim)."""
        previous = previous * self.embed_scale
        energies = (memory.keys + self.attention_query(hidden).unsqueeze(1)).tanh()
        weights = layers.attention_weights(self.attention_energy(energies).transpose(1, 2), memory)
        attended = torch.bmm(weights, memory.values).squeeze(1)
        context = attended[:, : self.hidden_dim]
        view = torch.cat([hidden, context], -1) if self.attentive_style else hidden
        relevance = self.relevance_head(view)
        hidden = self.decoder(torch.cat([previous, context], -1), hidden)
        if self.style_component is not None:
            revision = self.style_component(torch.cat([previous, view], -1), styles)
            hidden = hidden + (relevance.unsqueeze(1) * revision if self.gated else revision)
        features = self.output(hidden)
        if self.shortcut_gate is not None:
            gate = self.shortcut_gate(hidden).sigmoid()
            features = features + gate * attended[:, self.hidden_dim :]
        return DecoderStep(hidden, features, relevance)

    def decode(
        self, previous: Tensor, styles: Tensor, memory: Memory, state: State, shortlist: Shortlist
    ) -> Decoded:
        (hidden,) = state
        steps = []
        for embedded in self.embed_tokens(previous).unbind(1):
            steps.append(self.step(embedded, styles, memory, hidden))
            hidden = steps[-1].hidden
        features = torch.stack([step.features for step in steps], 1)
        logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
        relevance = torch.stack([step.relevance for step in steps], 1)
        return Decoded(logits.log_softmax(-1), (hidden,), relevance)


@register_model("wst_small", dataclass=SmallWstConfig)
class SmallWst(Wst):
    """The same model, sized for CPUs."""
