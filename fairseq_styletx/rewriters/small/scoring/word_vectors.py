"""Word vectors counted from a corpus. They never change, so distances compare across epochs."""

from array import array
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

WINDOW = 2
DIM, SLOT_DIM = 64, 100
# Flattens the contexts' distribution, which tames the mutual information of rare ones.
CONTEXT_SMOOTHING = 0.75

Sentences = Iterable[Sequence[Hashable]]


def _followers(sentences: Sentences) -> tuple[list[Hashable], list[sparse.csr_array]]:
    """The words, and how often each follows each at every gap. One more stands for the edge."""
    numbers: dict[Hashable, int] = {}
    stream = array("i", [-1] * WINDOW)
    for sentence in sentences:
        stream.extend([numbers.setdefault(word, len(numbers)) for word in sentence] + [-1] * WINDOW)
    size = len(numbers) + 1
    words = np.array(stream) % size
    return list(numbers), [
        sparse.csr_array((np.ones(len(words) - gap), (words[:-gap], words[gap:])), (size, size))
        for gap in range(1, WINDOW + 1)
    ]


def _mutual_information(table: sparse.coo_array) -> np.ndarray:
    contexts = table.sum(axis=0) ** CONTEXT_SMOOTHING
    expected = table.sum(axis=1)[table.row] * (contexts / contexts.sum())[table.col]
    return np.log(table.data / expected).clip(min=0)


def _reduce(table: sparse.csr_array, dim: int, iterations: int | str) -> np.ndarray:
    basis, strengths, _ = randomized_svd(
        table, min(dim, table.shape[0]), n_iter=iterations, random_state=0
    )
    return normalize(basis * np.sqrt(strengths))


def count_word_vectors(sentences: Sentences) -> dict[Hashable, np.ndarray]:
    """Unit vectors from the SVD of positive pointwise mutual information (Levy et al., 2015)."""
    words, followers = _followers(sentences)
    counts = sum(followers[1:], followers[0])[:-1, :-1]
    table = (counts + counts.T).tocoo()
    if table.nnz == 0:
        return {}
    totals = table.sum(axis=1)
    table.data = _mutual_information(table)
    vectors = _reduce(table.tocsr(), DIM, "auto")
    return {word: vectors[number] for number, word in enumerate(words) if totals[number] > 0}


def slot_vectors(sentences: Sentences) -> dict[Hashable, np.ndarray]:
    """Like those, but a neighbour's side and distance count, so near words are interchangeable."""
    words, followers = _followers(sentences)
    table = sparse.hstack([side for counts in followers for side in (counts, counts.T)]).tocsr()
    table = table[:-1].tocoo()
    table.data = _mutual_information(table) * np.log1p(table.data)
    return dict(zip(words, _reduce(normalize(table.tocsr()), SLOT_DIM, 2), strict=True))
