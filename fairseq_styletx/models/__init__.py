"""The registered models and their layers."""

from fairseq_styletx.models import sedae, text_cnn

__all__ = ["sedae", "text_cnn"]
