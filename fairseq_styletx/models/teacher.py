"""A pretrained encoder-decoder that fills a sentence's gaps in a given style."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import register_model
from torch import Tensor, nn

from fairseq_styletx.compat import option
from fairseq_styletx.data.corpus import Corpus
from fairseq_styletx.data.masks import MASK
from fairseq_styletx.data.vocabulary import BOS, EOS, PAD, UNK, Vocabulary
from fairseq_styletx.models import pretrained
from fairseq_styletx.models.rewriter import Decoded, Memory, Rewriter, State
from fairseq_styletx.models.shortlist import Shortlist
from fairseq_styletx.optim.two_rate_adam import mark_as_new

# An unknown word starts as the mean of this many of the dictionary's rarest.
RARE_WORDS = 20


@dataclass
class TeacherConfig(FairseqDataclass):
    architecture: str = option("", "the network's settings as JSON; filled in from --pretrained")


@register_model("teacher", dataclass=TeacherConfig)
class Teacher(Rewriter):
    """The network reads and writes the corpus's own dictionary, not its tokeniser's.

    Search, shortlists and unknown words then work as for any rewriter, and the output layer is a
    tenth of the size. The encoder is frozen and knows no style, which saves a third of tuning.
    """

    def __init__(self, cfg: TeacherConfig, corpus: Corpus) -> None:
        super().__init__(cfg, corpus)
        network = pretrained.empty_network(
            cfg.architecture, vocab_size=UNK, dropout=0.0, attention_dropout=0, activation_dropout=0
        )
        dim, styles = network.config.d_model, len(corpus.styles)
        self.input_scale = dim**0.5 if network.config.scale_embedding else 1.0
        self.encoder, self.decoder = network.encoder.requires_grad_(False), network.decoder
        self.encoder.embed_tokens = self.decoder.embed_tokens = None
        # The last row is the token with which the network expects a source to start.
        self.embed_source = nn.Embedding(self.vocabulary_size + 1, dim).requires_grad_(False)
        self.embed_tokens = nn.Embedding(self.vocabulary_size, dim)
        self.embed_styles = nn.Embedding.from_pretrained(torch.zeros(styles, dim), freeze=False)
        self.output_styles = nn.Embedding.from_pretrained(torch.zeros(styles, dim), freeze=False)
        self.output_bias = nn.Parameter(torch.zeros(self.vocabulary_size))
        for module in (self.embed_tokens, self.embed_styles, self.output_styles):
            mark_as_new(module)

    @torch.no_grad()
    def adopt(self, network: Any, tokenizer: Any, vocabulary: Vocabulary) -> None:
        """Take a pretrained network's weights. A token starts as the mean of its spelling's."""
        self.encoder.load_state_dict(network.encoder.state_dict(), strict=False)
        self.decoder.load_state_dict(network.decoder.state_dict(), strict=False)
        table = network.get_input_embeddings().weight
        spellings = [vocabulary.running_text(token) for token in range(self.vocabulary_size)]
        pieces = tokenizer(spellings, add_special_tokens=False).input_ids
        rows = torch.stack([table[ids or [tokenizer.unk_token_id]].mean(0) for ids in pieces])
        rows[UNK] = rows[-RARE_WORDS:].mean(0)
        rows[[PAD, EOS]] = table[[tokenizer.pad_token_id, tokenizer.eos_token_id]]
        rows[BOS] = table[tokenizer.eos_token_id]
        self.embed_tokens.weight.copy_(rows)
        rows[MASK] = table[tokenizer.mask_token_id]
        self.embed_source.weight.copy_(torch.cat([rows, table[[tokenizer.bos_token_id]]]))

    def encode(self, source: Tensor, styles: Tensor) -> tuple[Memory, State]:
        started = nn.functional.pad(source, (1, 0), value=self.vocabulary_size)
        states = self.encoder(
            inputs_embeds=self.embed_source(started) * self.input_scale,
            attention_mask=started != PAD,
        ).last_hidden_state
        return Memory(started, states, states), ()

    def decode(
        self, previous: Tensor, styles: Tensor, memory: Memory, state: State, shortlist: Shortlist
    ) -> Decoded:
        """The state is every layer's keys and values: of the output so far, then of the source."""
        library = pretrained.transformers()
        pairs = list(zip(state[::2], state[1::2], strict=True))
        halves = pairs[: len(pairs) // 2], pairs[len(pairs) // 2 :]
        caches = [library.DynamicCache(half or None) for half in halves]
        embedded = self.embed_tokens(previous) + self.embed_styles(styles).unsqueeze(1)
        states = self.decoder(
            inputs_embeds=embedded * self.input_scale,
            encoder_hidden_states=memory.values,
            encoder_attention_mask=memory.tokens != PAD,
            cache=library.EncoderDecoderCache(*caches),
            use_cache=True,
        ).last_hidden_state
        features = states + self.output_styles(styles).unsqueeze(1)
        logits = shortlist.logits(features, self.embed_tokens.weight, self.output_bias)
        layers = [layer for cache in caches for layer in cache.layers]
        state = tuple(part for layer in layers for part in (layer.keys, layer.values))
        return Decoded(logits.log_softmax(-1), state)
