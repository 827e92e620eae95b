"""GRU language models of every style, forward and backward (Zhou et al., Section 3.2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.datasets import length_sorted_batches, pad_sentences
from fairseq_styletx.data.vocabulary import BOS, EOS
from fairseq_styletx.models import layers
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist

SCORING_BATCH = 128


@dataclass
class LanguageModelConfig(FairseqDataclass):
    embed_dim: int = option(96, "size of the word and style embeddings")
    hidden_dim: int = option(192, "size of the GRU states")
    dropout: float = option(0.1, "dropout on embeddings and on the GRUs' output")
    forward_only: bool = option(False, "leave out the backward model")


class SentenceScorer(StyleModel):
    """Its `forward` gives each direction's (batch, length, columns) log-probabilities."""

    def batches(self, sentences: Sequence[Sequence[int]]) -> list[list[int]]:
        return length_sorted_batches(list(map(len, sentences)), self.batch_size(SCORING_BATCH))

    def log_probs(
        self, sentences: Sequence[Sequence[int]], styles: Sequence[int], shortlist_size: int = 0
    ) -> Tensor:
        """Each sentence's log-probability in its style, averaged over the directions."""
        result = torch.empty(len(sentences), device="cpu")
        with self.evaluating():
            for batch in self.batches(sentences):
                tokens = pad_sentences([sentences[index] for index in batch], self.device)
                batch_styles = torch.tensor([styles[index] for index in batch], device=self.device)
                shortlist = Shortlist.for_sources(self.likely_tokens(shortlist_size), tokens)
                picked = [shortlist.pick(p, tokens) for p in self(tokens, batch_styles, shortlist)]
                result[batch] = torch.stack(picked).sum(2).mean(0).cpu()
        return result


@register_model("style_lm", dataclass=LanguageModelConfig)
class LanguageModel(SentenceScorer):
    """Each direction is one GRU told the style, so small styles learn grammar from large ones."""

    def __init__(self, cfg: LanguageModelConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        embed, hidden = cfg.embed_dim, cfg.hidden_dim
        directions = range(1 if cfg.forward_only else 2)
        self.embed_tokens = layers.token_embedding(self.vocabulary_size, embed)
        self.embed_styles = nn.Embedding(len(corpus.styles), embed)
        self.dropout = nn.Dropout(cfg.dropout)
        self.grus = nn.ModuleList(nn.GRU(embed, hidden, batch_first=True) for _ in directions)
        self.outputs = nn.ModuleList(nn.Linear(hidden, embed) for _ in directions)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))

    def predict(
        self, embedded: Tensor, lengths: Tensor, styles: Tensor, shortlist: Shortlist
    ) -> list[Tensor]:
        """Each direction's (batch, length, columns) log-probabilities of the word at each place.

        embedded is (batch, length, dim), real or soft words. The place after a sentence's `lengths`
        words is its end, which for the backward model is where the sentence begins.
        """
        places = torch.arange(embedded.size(1), device=embedded.device).expand(len(embedded), -1)
        lengths = lengths.unsqueeze(1)
        mirrored = torch.where(places < lengths, lengths - 1 - places, places)
        start = self.embed_tokens.weight[BOS].expand(len(embedded), 1, -1)
        style = self.embed_styles(styles).unsqueeze(1)
        predictions = []
        for gru, output, order in zip(self.grus, self.outputs, (places, mirrored), strict=False):
            order = order.unsqueeze(2)
            previous = torch.cat([start, embedded.take_along_dim(order, 1)[:, :-1]], 1)
            states = gru(self.dropout(previous * embedded.size(2) ** 0.5) + style)[0]
            features = output(self.dropout(states)).take_along_dim(order, 1)
            logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
            predictions.append(logits.log_softmax(-1))
        return predictions

    def forward(self, src_tokens: Tensor, styles: Tensor, shortlist: Shortlist) -> list[Tensor]:
        lengths = (src_tokens > EOS).sum(1)
        return self.predict(self.embed_tokens(src_tokens), lengths, styles, shortlist)
