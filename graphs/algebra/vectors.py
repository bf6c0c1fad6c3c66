"""Dense features: scaling, reduction, and vectors learnt from the corpus when there is no encoder."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

__all__ = ["latent_directions", "reduce_features", "unit_rows"]

_LATENT_SIZE = 128

Vectors = NDArray[np.float32]


def unit_rows(vectors: Vectors) -> Vectors:
    """Scale each row to length 1. A zero row stays zero."""
    scaled: Vectors = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return scaled.astype(np.float32, copy=False)


def reduce_features(vectors: Vectors, size: int) -> Vectors:
    """Centre, keep the first `size` principal components (0: all) and scale to length 1.

    Zero rows stand for nodes without a vector, and stay zero.
    """
    known = vectors.any(axis=1)
    centred = unit_rows(vectors)
    if known.sum() > 1:
        centred[known] -= centred[known].mean(axis=0)
    if 0 < size < vectors.shape[1]:
        _, components = np.linalg.eigh((centred.T @ centred).astype(np.float64))
        components = components[:, ::-1][:, :size]
        # An eigenvector's sign is arbitrary, and would differ between machines.
        components *= np.sign(components[np.abs(components).argmax(axis=0), np.arange(size)])
        centred = centred @ components.astype(np.float32)
    return unit_rows(centred)


def latent_directions(pooling: csr_array) -> Vectors:
    """Latent semantic analysis: the leading right singular vectors of TF-IDF. Shape [words, ≤ 128]."""
    from sklearn.preprocessing import normalize
    from sklearn.utils.extmath import randomized_svd

    _, _, directions = randomized_svd(normalize(pooling), min(_LATENT_SIZE, *pooling.shape), random_state=0)
    return np.ascontiguousarray(directions.T, dtype=np.float32)
