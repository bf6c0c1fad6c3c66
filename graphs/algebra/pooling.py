"""Pooling matrices, which turn node vectors into text vectors. Shapes [texts, nodes]."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

__all__ = ["incidence", "inverse_document_frequency", "tf_idf"]


def inverse_document_frequency(counts: csr_array) -> NDArray[np.float32]:
    """log((1 + texts) / (1 + texts with the node)) + 1, which is positive even for a node in every text."""
    with_node = np.bincount(counts.indices, minlength=counts.shape[1])
    return np.asarray(np.log((1 + counts.shape[0]) / (1 + with_node)) + 1, np.float32)


def tf_idf(counts: csr_array, idf: NDArray[np.float32]) -> csr_array:
    """Counts times `idf`; each row that is not empty sums to 1."""
    return _share(counts @ diags_array(idf))


def incidence(counts: csr_array) -> csr_array:
    """Equal weight on each node of a text; each row that is not empty sums to 1."""
    return _share(counts.sign())


def _share(weights: csr_array) -> csr_array:
    totals = weights.sum(axis=1)
    shares = csr_array(diags_array(1 / np.where(totals > 0, totals, 1)) @ weights, dtype=np.float32)
    shares.sort_indices()
    return shares
