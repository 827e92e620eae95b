"""GRU language models of every style, forward and backward (Zhou et al., Section 3.2.2)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn
from torch.nn import functional

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.datasets import mirrored_places
from fairseq_styletx.data.prefixes import Prefixes
from fairseq_styletx.data.vocabulary import BOS, EOS
from fairseq_styletx.models import layers
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist

SCORING_BATCH = 512


@dataclass
class LanguageModelConfig(FairseqDataclass):
    embed_dim: int = option(96, "size of the word and style embeddings")
    hidden_dim: int = option(192, "size of the GRU states")
    dropout: float = option(0.1, "dropout on embeddings and on the GRUs' output")
    forward_only: bool = option(False, "leave out the backward model")


@register_model("style_lm", dataclass=LanguageModelConfig)
class LanguageModel(StyleModel):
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
        mirrored = mirrored_places(places, lengths.unsqueeze(1))
        start = self.embed_tokens.weight[BOS].expand(len(embedded), 1, -1)
        style = self.embed_styles(styles).unsqueeze(1)
        predictions = []
        for gru, output, order in zip(self.grus, self.outputs, (places, mirrored), strict=False):
            order = order.unsqueeze(2)
            previous = torch.cat([start, embedded.take_along_dim(order, 1)[:, :-1]], 1)
            inputs = self.dropout(previous * embedded.size(2) ** 0.5) + style
            # cuDNN refuses to pass gradients back through a frozen GRU, as WST's fluency needs.
            with torch.backends.cudnn.flags(enabled=self.training):
                states = layers.run_rnn(gru, inputs)[0]
            features = output(self.dropout(states)).take_along_dim(order, 1)
            logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
            predictions.append(logits.log_softmax(-1))
        return predictions

    def forward(self, src_tokens: Tensor, styles: Tensor, shortlist: Shortlist) -> list[Tensor]:
        lengths = (src_tokens > EOS).sum(1)
        return self.predict(self.embed_tokens(src_tokens), lengths, styles, shortlist)

    def log_probs(
        self, sentences: Sequence[Sequence[int]], styles: Sequence[int], shortlist_size: int = 0
    ) -> Tensor:
        """Each sentence's log-probability in its style, averaged over the directions.

        A token competes with the `shortlist_size` commonest only (0: with all).
        """
        result = torch.zeros(len(sentences), device="cpu")
        size, common = self.batch_size(SCORING_BATCH), len(self.likely_tokens(shortlist_size))
        with self.evaluating():
            for direction, (gru, output) in enumerate(zip(self.grus, self.outputs, strict=True)):
                read = [list(tokens[::-1] if direction else tokens) for tokens in sentences]
                order = sorted(range(len(read)), key=lambda index: (styles[index], read[index]))
                for batch in (order[first : first + size] for first in range(0, len(order), size)):
                    prefixes = Prefixes.of(
                        [read[i] for i in batch], [styles[i] for i in batch], self.device
                    )
                    features = output(self._read(prefixes, gru))
                    result[batch] += self._score(prefixes, features, common).cpu()
        return result / len(self.grus)

    def _read(self, prefixes: Prefixes, gru: Any) -> Tensor:
        """The GRU's (prefixes, dim) states. Written out, it multiplies each distinct input once."""
        style_count, dim = self.embed_styles.weight.shape
        distinct, rows = (prefixes.tokens * style_count + prefixes.styles).unique(
            return_inverse=True
        )
        embedded = self.embed_tokens(distinct // style_count) * dim**0.5
        embedded += self.embed_styles(distinct % style_count)
        inputs = functional.linear(embedded, gru.weight_ih_l0, gru.bias_ih_l0)
        levels, gated = [embedded.new_zeros(1, gru.hidden_size)], 2 * gru.hidden_size
        for level_rows, parents in torch.stack([rows, prefixes.parents]).split(prefixes.counts, 1):
            new, before = inputs.index_select(0, level_rows), levels[-1].index_select(0, parents)
            old = functional.linear(before, gru.weight_hh_l0, gru.bias_hh_l0)
            reset, update = new[:, :gated].add_(old[:, :gated]).sigmoid_().chunk(2, 1)
            candidate = torch.addcmul(new[:, gated:], reset, old[:, gated:]).tanh_()
            levels.append(candidate.lerp_(before, update))
        return torch.cat(levels[1:])

    def _score(self, prefixes: Prefixes, features: Tensor, common: int) -> Tensor:
        weight, bias = self.embed_tokens.weight, self.output_bias
        totals = torch.cat(
            [
                functional.linear(part, weight[:common], bias[:common]).logsumexp(1)
                for part in features.split(self.batch_size(SCORING_BATCH))
            ]
        )
        owners, before, tokens = prefixes.predictions
        logits = features.index_select(0, before).mul_(self.embed_tokens(tokens)).sum(1)
        logits, totals = logits + bias[tokens], totals[before]
        totals = torch.where(tokens < common, totals, totals.logaddexp(logits))
        return owners.bincount((logits - totals).double()).float()
