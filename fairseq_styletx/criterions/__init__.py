"""The training objectives, one a file."""

from fairseq_styletx.criterions import classification, sedae

__all__ = ["classification", "sedae"]
