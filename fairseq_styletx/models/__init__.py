"""The registered models and their layers."""

from fairseq_styletx.models import check, editor, language_model, pretrained, sedae, text_cnn, wst

__all__ = ["check", "editor", "language_model", "pretrained", "sedae", "text_cnn", "wst"]
