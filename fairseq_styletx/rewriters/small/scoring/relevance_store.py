"""A split's word relevance, computed once and kept beside the classifier that gave it."""

import hashlib
import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fairseq_styletx.data.corpus import Split
from fairseq_styletx.models.text_cnn import TextCnn
from fairseq_styletx.rewriters.small.scoring.relevance import word_relevance
from fairseq_styletx.storage.files import replacing

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
SENTENCES_PER_CHUNK = 20_000


@dataclass(frozen=True)
class StoredRelevance:
    """A sentence has a place in `values` for each of its tokens, and its words fill the first."""

    values: np.ndarray
    starts: np.ndarray

    def of(self, index: int, word_count: int) -> np.ndarray:
        start = self.starts[index]
        return self.values[start : start + word_count]


def stored_relevance(
    classifier: TextCnn, checkpoint: Path, split: Split, may_write: bool = True
) -> StoredRelevance:
    """Each word's signed relevance to its sentence's own style, memory-mapped.

    The file is a cache. Its name changes with the format, the classifier and the sentences.
    """
    digest = hashlib.sha256(checkpoint.read_bytes() + split.digest()).hexdigest()[:16]
    path = checkpoint.with_name(f"relevance.{split.name}.v{FORMAT_VERSION}.{digest}.npy")
    starts = np.concatenate([[0], np.cumsum(split.lengths)])
    if not path.exists():
        logger.info(f"computing word relevance into {path}")
        values = np.zeros(starts[-1], np.float32)
        for first in range(0, len(split), SENTENCES_PER_CHUNK):
            chunk = range(first, min(first + SENTENCES_PER_CHUNK, len(split)))
            rows = word_relevance(
                classifier, [split[i] for i in chunk], list(map(split.style, chunk))
            )
            for index, row in zip(chunk, rows, strict=True):
                values[starts[index] : starts[index] + len(row)] = row
        if not may_write:
            return StoredRelevance(values, starts)
        with replacing(path) as stream:
            np.save(stream, values)
    return StoredRelevance(np.asarray(np.load(path, mmap_mode="r")), starts)
