"""The training objectives, one a file."""

from fairseq_styletx.criterions import (
    classification,
    language_modeling,
    reconstruction,
    rewriting,
    sedae,
    wst,
)

__all__ = ["classification", "language_modeling", "reconstruction", "rewriting", "sedae", "wst"]
