"""Untrained models small enough to check by hand."""

from fairseq_styletx.models.sedae import Sedae, SedaeConfig
from fairseq_styletx.models.text_cnn import TextCnn, TextCnnConfig


def tiny_classifier(corpus):
    model = TextCnn(TextCnnConfig(embed_dim=6, filters=5, max_filter_width=3), corpus)
    model.embed_tokens.weight.data *= 30
    return model.requires_grad_(False).eval()


def tiny_sedae(corpus, **options):
    return Sedae(SedaeConfig(embed_dim=8, hidden_dim=12, **options), corpus).eval()


REWRITERS = {
    "sedae": tiny_sedae,
    "sedae with shortcut": lambda corpus: tiny_sedae(corpus, lexical_shortcut=True),
}
