"""Word vectors counted from a corpus. They never change, so distances compare across epochs."""

from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

WINDOW = 2
DIM = 64
# Flattens the contexts' distribution, which tames the mutual information of rare ones.
CONTEXT_SMOOTHING = 0.75


def count_word_vectors(sentences: Iterable[Sequence[Hashable]]) -> dict[Hashable, np.ndarray]:
    """Unit vectors from the SVD of positive pointwise mutual information (Levy et al., 2015)."""
    numbers: dict[Hashable, int] = {}
    stream: list[int] = []
    for sentence in sentences:
        stream += [numbers.setdefault(word, len(numbers)) for word in sentence] + [-1] * WINDOW
    words = np.array(stream)
    counts = sparse.csr_array((len(numbers), len(numbers)))
    for gap in range(1, WINDOW + 1):
        left, right = words[:-gap], words[gap:]
        within = (left >= 0) & (right >= 0)
        counts += sparse.csr_array(
            (np.ones(within.sum()), (left[within], right[within])), counts.shape
        )
    table = (counts + counts.T).tocoo()
    if table.nnz == 0:
        return {}
    totals = table.sum(axis=1)
    contexts = totals**CONTEXT_SMOOTHING / (totals**CONTEXT_SMOOTHING).sum()
    table.data = np.log(table.data / totals[table.row] / contexts[table.col]).clip(min=0)
    basis, strengths, _ = randomized_svd(table.tocsr(), min(DIM, len(numbers)), random_state=0)
    vectors = normalize(basis * np.sqrt(strengths))
    return {word: vectors[number] for word, number in numbers.items() if totals[number] > 0}
