"""Untrained models small enough to check by hand."""

import torch

from fairseq_styletx.models.editor import Editor, EditorConfig
from fairseq_styletx.models.language_model import LanguageModel, LanguageModelConfig
from fairseq_styletx.models.sedae import Sedae, SedaeConfig
from fairseq_styletx.models.text_cnn import TextCnn, TextCnnConfig
from fairseq_styletx.models.wst import Wst, WstConfig


def tiny_classifier(corpus):
    model = TextCnn(TextCnnConfig(embed_dim=6, filters=5, max_filter_width=3), corpus)
    model.embed_tokens.weight.data *= 30
    return model.requires_grad_(False).eval()


def tiny_sedae(corpus, **options):
    return Sedae(SedaeConfig(embed_dim=8, hidden_dim=12, **options), corpus).eval()


def tiny_language_model(corpus):
    model = LanguageModel(LanguageModelConfig(embed_dim=6, hidden_dim=7), corpus)
    return model.requires_grad_(False).eval()


def awakened(model):
    """The style component starts as zero; give it an effect."""
    if model.style_component is not None:
        torch.nn.init.normal_(model.style_component.output.weight)
    return model.eval()


def tiny_wst(corpus, **options):
    options = {"style_component": True} | options
    return awakened(Wst(WstConfig(embed_dim=8, hidden_dim=12, **options), corpus))


def tiny_editor(corpus, **options):
    return awakened(Editor(EditorConfig(embed_dim=8, hidden_dim=12, **options), corpus))


REWRITERS = {
    "wst": tiny_wst,
    "wst with our flags": lambda corpus: tiny_wst(
        corpus, attentive_style=True, lexical_shortcut=True
    ),
    "editor": tiny_editor,
    "editor without copying": lambda corpus: tiny_editor(corpus, no_copy=True),
    "sedae": tiny_sedae,
    "sedae with shortcut": lambda corpus: tiny_sedae(corpus, lexical_shortcut=True),
}
