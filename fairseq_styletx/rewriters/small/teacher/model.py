"""A frozen pretrained language model, under a small layer that learns the corpus and its styles."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, chain
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.prefixes import Prefixes
from fairseq_styletx.data.vocabulary import BOS, EOS, UNK, Vocabulary
from fairseq_styletx.models.base import StyleModel
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.models.style_component import StyleComponent
from fairseq_styletx.rewriters.small.teacher.loading import empty_network
from fairseq_styletx.rewriters.small.teacher.packing import read_tree

LONGEST_SPELLING = 6
NO_PIECE = -1
# Attention within a batch's tree is quadratic, so batches are small.
SCORING_BATCH = 32


@dataclass
class TeacherConfig(FairseqDataclass):
    architecture: str = option("", "the network's settings as JSON; filled in from --pretrained")
    hidden_dim: int = option(512, "size of the layer that is trained")


@register_model("teacher", dataclass=TeacherConfig)
class Teacher(StyleModel):
    """The network reads its own tokeniser's pieces, and predicts the corpus's own tokens.

    Nothing flows back through it, so tuning costs a third of what it otherwise would.
    """

    spellings: Tensor
    output_weight: Tensor

    def __init__(self, cfg: TeacherConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        self.network = empty_network(cfg.architecture).requires_grad_(False)
        size, dim = self.vocabulary_size, self.network.config.hidden_size
        self.register_buffer("spellings", torch.full((size, LONGEST_SPELLING), NO_PIECE))
        self.register_buffer("output_weight", torch.zeros(size, dim))
        self.norm = nn.LayerNorm(dim)
        self.style_component = StyleComponent(dim, len(corpus.styles), cfg.hidden_dim, dim)
        self.output_bias = nn.Parameter(torch.zeros(size))

    @torch.no_grad()
    def adopt(self, model: Any, tokenizer: Any, vocabulary: Vocabulary) -> None:
        """Take a pretrained model's weights.

        Tokens that begin with the same piece start by sharing its probability as their counts do.
        An unknown word is read as the dictionary's rarest.
        """
        self.network.load_state_dict(model.base_model.state_dict())
        texts = [vocabulary.running_text(token) for token in range(self.vocabulary_size)]
        texts[:UNK], texts[UNK] = ["\n"] * UNK, texts[-1]
        spellings = tokenizer(texts, add_special_tokens=False).input_ids
        for row, pieces in zip(self.spellings, spellings, strict=True):
            pieces = pieces[:LONGEST_SPELLING] or [tokenizer.eos_token_id]
            row[: len(pieces)] = row.new_tensor(pieces)
        first = self.spellings[:, 0]
        counts = self.output_bias.new_tensor(vocabulary.count[: self.vocabulary_size]).clamp(min=1)
        counts[:EOS] = 1e-4
        self.output_weight.copy_(model.get_output_embeddings().weight[first])
        self.output_bias.copy_((counts / first.bincount(counts)[first]).log())

    def read(self, tokens: Tensor) -> Tensor:
        """The network's (batch, length, dim) states before each of the (batch, length) tokens."""
        root, *start = (piece for piece in self.spellings[BOS].tolist() if piece != NO_PIECE)
        sentences, depths = [], []
        for row, spellings in zip(tokens.tolist(), self.spellings[tokens].tolist(), strict=True):
            spelt = [
                [piece for piece in pieces if piece != NO_PIECE and token > EOS]
                for token, pieces in zip(row[:-1], spellings, strict=False)
            ]
            sentences.append([*start, *chain.from_iterable(spelt)])
            depths.append(list(accumulate(map(len, spelt), initial=len(start))))
        tree = Prefixes.of(sentences, [0] * len(sentences), self.device, root)
        return read_tree(self.network, tree)[tree.paths().gather(1, tokens.new_tensor(depths))]

    def predict(self, states: Tensor, styles: Tensor, shortlist: Shortlist) -> Tensor:
        features = states + self.style_component(self.norm(states), styles.unsqueeze(1))
        return shortlist.logits(features, self.output_weight, self.output_bias).log_softmax(-1)

    def forward(self, src_tokens: Tensor, styles: Tensor, shortlist: Shortlist) -> list[Tensor]:
        return [self.predict(self.read(src_tokens), styles, shortlist)]

    def batches(self, sentences: Sequence[Sequence[int]]) -> list[list[int]]:
        order = sorted(range(len(sentences)), key=lambda index: list(sentences[index]))
        return [order[n : n + SCORING_BATCH] for n in range(0, len(order), SCORING_BATCH)]
