"""Graphs over words, tags and entities. All are sparse, symmetric and without self-loops."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array

from graphs.algebra.sequences import Sequences
from graphs.support.process import best_device

__all__ = ["cosine_graph", "nearest_others", "pmi_graph"]


def pmi_graph(texts: Sequences, window: int, neighbours: int) -> csr_array:
    """A_ij = max(log(p(i, j) / (p(i) p(j))), 0), where p is the share of windows that hold the items.

    Each node keeps its `neighbours` strongest edges (0: all), and any that another node keeps.
    """
    holds = texts.windows(window).counts().sign()
    together = (holds.T @ holds).tocoo()
    alone = holds.sum(axis=0, dtype=np.float64)
    pmi = np.log(together.data.astype(np.float64) * holds.shape[0] / (alone[together.row] * alone[together.col]))
    edges = np.flatnonzero((pmi > 0) & (together.row != together.col))
    if neighbours:
        edges = edges[np.lexsort((together.col[edges], -pmi[edges], together.row[edges]))]
        rows = together.row[edges]
        edges = edges[np.arange(len(edges)) - np.searchsorted(rows, rows) < neighbours]
    return _symmetric(coo_array((pmi[edges], (together.row[edges], together.col[edges])), together.shape))


def cosine_graph(vectors: NDArray[np.float32], neighbours: int) -> csr_array:
    """A_ij = max(cos(x_i, x_j), 0) for unit vectors [nodes, d], thinned like `pmi_graph`."""
    size = len(vectors)
    cosines, columns = nearest_others(vectors, neighbours or size)
    rows = np.repeat(np.arange(size), columns.shape[1])
    return _symmetric(coo_array((cosines.clip(min=0).ravel(), (rows, columns.ravel())), (size, size)))


def nearest_others(vectors: NDArray[np.float32], count: int) -> tuple[NDArray[np.float32], NDArray[np.int32]]:
    """Each vector's largest inner products with the others, and their rows. Shapes [nodes, ≤ count]."""
    import torch

    from graphs.algebra.neighbours import nearest

    points = torch.tensor(vectors, device=best_device())
    scores, rows = (tensor.cpu().numpy() for tensor in nearest(points, points, count + 1))
    # Among identical vectors a row need not come first in its own list, or appear in it at all.
    others = np.argsort(rows == np.arange(len(rows))[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(scores, others, 1), np.take_along_axis(rows, others, 1).astype(np.int32)


def _symmetric(edges: coo_array) -> csr_array:
    matrix = edges.tocsr().astype(np.float32)
    matrix = matrix.maximum(matrix.T)
    matrix.eliminate_zeros()
    return matrix
