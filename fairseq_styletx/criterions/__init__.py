"""The training objectives, one a file."""

from fairseq_styletx.criterions import (
    checking,
    classification,
    language_modeling,
    reconstruction,
    rewriting,
    sedae,
    wst,
)

__all__ = [
    "checking",
    "classification",
    "language_modeling",
    "reconstruction",
    "rewriting",
    "sedae",
    "wst",
]
