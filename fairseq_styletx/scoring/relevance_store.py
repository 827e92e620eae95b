"""A split's word relevance, computed once and kept beside the classifier that gave it."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from fairseq_styletx.data.corpus import Split
from fairseq_styletx.data.files import replacing
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.scoring.relevance import word_relevance

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1


def stored_relevance(classifier: TextCnn, checkpoint: Path, split: Split) -> list[np.ndarray]:
    """Each word's signed relevance to its sentence's own style.

    The file is a cache: it is made again if the format, the classifier or the sentences change.
    """
    path = checkpoint.with_name(f"relevance.{split.name}.npz")
    digest = hashlib.sha256(checkpoint.read_bytes() + split.digest()).hexdigest()
    if path.exists():
        with np.load(path) as saved:
            if saved["version"] == FORMAT_VERSION and saved["digest"] == digest:
                return np.split(saved["values"], saved["ends"][:-1])
    logger.info(f"computing word relevance into {path}")
    relevance = word_relevance(classifier, list(split), split.styles.tolist())
    with replacing(path) as stream:
        np.savez(
            stream,
            version=FORMAT_VERSION,
            digest=digest,
            values=np.concatenate(relevance),
            ends=np.cumsum(list(map(len, relevance))),
        )
    return relevance
