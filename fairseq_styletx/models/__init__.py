"""The registered models and their layers."""

from fairseq_styletx.models import editor, language_model, pretrained, sedae, text_cnn, wst

__all__ = ["editor", "language_model", "pretrained", "sedae", "text_cnn", "wst"]
