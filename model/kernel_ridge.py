"""Kernel ridge regression on labels as zeros and ones, with k(x, y) = exp(locality · (x·y − 1)).

Leave-one-out predictions come in closed form (Rifkin and Lippert, 2007), so the penalty
needs no validation texts. Beyond 2,000 labels the kernel is spanned by that many of them (Nyström),
which keeps the cost linear.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors
from model.task import Weights, sample_rows

__all__ = ["Regression", "regress", "scores"]

_LANDMARKS = 2000
_PENALTIES = (0.3, 0.1, 1.0, 0.03, 3.0, 0.01)  # the first wins ties
_CLEAR_GAIN = 2.0  # standard errors
_CHUNK = 4096
_ROUNDING = 1e-4  # smaller eigenvalues of a kernel are only that

Matrix = NDArray[np.float32]


@dataclass(frozen=True)
class Regression:
    """What `scores` needs, and each text's scores from a fit without it. [texts, classes]"""

    weights: Weights
    left_out: Matrix


def regress(
    vectors: Vectors,
    marks: NDArray[np.bool_],
    locality: float,
    weights: NDArray[Any] | None = None,
    seed: int = 0,
    *,
    intercept: bool = True,
    debias: bool = False,
) -> Regression:
    """Fit unit `vectors` [texts, d] to the classes that each is marked with [texts, classes].

    Args:
        debias: For few labels. Leaving a text out makes its class the smallest, which among a dozen labels can take
            the accuracy below chance, so an average text stands in for it. And the first penalty is kept unless
            another is clearly better.
    """
    weights = np.ones(len(vectors)) if weights is None else weights
    scale = np.sqrt(weights / weights.mean()).astype(np.float32)[:, None]
    offset = (intercept * weights @ marks / weights.sum()).astype(np.float32)
    landmarks, basis, values, to_coefficients = _decompose(vectors, scale, locality, seed)
    # The last column is a constant. Its fit is the summed influence of the other texts on the one that is left out.
    columns = np.hstack([scale * (marks - offset), scale])
    targets = columns[:, :-1]
    projected = basis.T @ columns

    def left_out(penalty: float, rows: Any) -> Matrix:
        kept = values / (values + penalty)
        residuals = columns[rows] - basis[rows] @ (kept[:, None] * projected)
        fitted = columns[rows] - residuals / (1 - basis[rows] ** 2 @ kept).clip(min=1e-4)[:, None]
        mean_influence = fitted[:, -1:] / scale[rows] / max(len(vectors) - 1, 1)
        return np.asarray(fitted[:, :-1] + mean_influence * targets[rows] if debias else fitted[:, :-1])

    sample = sample_rows(*marks.shape)
    errors = np.array([((left_out(each, sample) - targets[sample]) ** 2).sum(axis=1) for each in _PENALTIES])
    best = errors.sum(axis=1).argmin()
    gains = errors[0] - errors[best]
    is_clear = gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains))
    penalty = _PENALTIES[best if is_clear or not debias else 0]
    coefficients = to_coefficients @ (projected[:, :-1] / (values + penalty)[:, None])
    learnt = {"landmarks": landmarks, "coefficients": coefficients, "offset": offset}
    parts = [left_out(penalty, rows) / scale[rows] + offset for rows in _chunks(len(vectors))]
    return Regression(learnt, np.concatenate(parts))


def scores(weights: Weights, vectors: Vectors, locality: float) -> NDArray[np.float64]:
    """The regression's output for these unit `vectors`. [texts, classes]"""
    landmarks = weights["landmarks"]
    parts = [_kernel(vectors[rows], landmarks, locality) @ weights["coefficients"] for rows in _chunks(len(vectors))]
    return np.asarray(np.concatenate(parts).astype(np.float64) + weights["offset"])


def _decompose(vectors: Vectors, scale: Matrix, locality: float, seed: int) -> tuple[Vectors, Matrix, Matrix, Matrix]:
    """The landmarks; U and s of the weighted kernel U diag(s) Uᵀ; and what turns U's coordinates into coefficients."""
    if len(vectors) <= _LANDMARKS:
        values, basis = _eigen(scale * _kernel(vectors, vectors, locality) * scale.T)
        return vectors, basis, values, scale * basis
    landmarks = vectors[np.random.default_rng(seed).choice(len(vectors), _LANDMARKS, replace=False)]
    whitening = _whitening(landmarks, locality)
    features = np.empty((len(vectors), _LANDMARKS), np.float32)
    for rows in _chunks(len(vectors)):
        features[rows] = scale[rows] * _kernel(vectors[rows], landmarks, locality) @ whitening
    values, basis = _eigen(features.T @ features)
    roots = np.sqrt(values)
    return landmarks, np.asarray(features @ (basis / roots)), values, np.asarray(whitening @ basis * roots)


def _whitening(landmarks: Vectors, locality: float) -> Matrix:
    """W with Wᵀ K W ≈ I for their kernel K. Cholesky's factor gives one far sooner than eigenvectors do."""
    from scipy.linalg import cholesky
    from scipy.linalg.lapack import dtrtri

    exact: Any = landmarks.astype(np.float64)  # rounded, the kernel of near copies has no such factor
    kernel = _kernel(exact, exact, locality)
    inverse, _ = dtrtri(cholesky(kernel + _ROUNDING * np.eye(len(kernel))))
    return np.asarray(inverse, np.float32)


def _chunks(rows: int) -> list[slice]:
    """With many labels, a few whole copies of [labels, landmarks] would fill the memory."""
    return [slice(start, start + _CHUNK) for start in range(0, max(rows, 1), _CHUNK)]


def _eigen(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """Eigenvalues and vectors, less those that are only rounding error, as identical texts cause."""
    values, basis = np.linalg.eigh(matrix.astype(np.float64))
    kept = values > _ROUNDING
    return values[kept].astype(np.float32), basis[:, kept].astype(np.float32)


def _kernel(left: Vectors, right: Vectors, locality: float) -> Matrix:
    products = left @ right.T
    products -= 1
    products *= locality
    return np.asarray(np.exp(products, out=products))
