"""A small model."""

from dataclasses import dataclass

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import nn

from fairseq_styletx.extending import (
    Decoded,
    EncoderDecoder,
    Memory,
    dot_attention,
    masked_mean,
    option,
    token_embedding,
)


@dataclass
class BagOfWordsConfig(FairseqDataclass):
    embed_dim: int = option(64, "size of the embeddings and of the state")


@register_model("bag_of_words", dataclass=BagOfWordsConfig)
class BagOfWords(EncoderDecoder):
    def __init__(self, cfg, corpus):
        super().__init__(cfg, corpus)
        self.embed_tokens = token_embedding(self.vocabulary_size, cfg.embed_dim)
        self.embed_styles = nn.Embedding(len(corpus.styles), cfg.embed_dim)
        self.decoder = nn.GRU(cfg.embed_dim, cfg.embed_dim, batch_first=True)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))

    def encode(self, source, styles):
        words = self.embed_tokens(source)
        return Memory(source, words, words), (masked_mean(words, source),)

    def decode(self, previous, styles, memory, state, shortlist):
        inputs = self.embed_tokens(previous) + self.embed_styles(styles).unsqueeze(1)
        states, hidden = self.decoder(inputs, state[0][None].contiguous())
        features = states + dot_attention(states, memory) @ memory.values
        logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
        return Decoded(logits.log_softmax(-1), (hidden[0],))
