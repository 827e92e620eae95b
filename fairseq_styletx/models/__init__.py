"""The registered models and their layers."""

from fairseq_styletx.models import language_model, sedae, text_cnn, wst

__all__ = ["language_model", "sedae", "text_cnn", "wst"]
