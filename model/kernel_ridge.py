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
from model.task import Weights

__all__ = ["Regression", "regress", "scores"]

_LANDMARKS = 2000
_PENALTIES = (0.3, 0.1, 1.0, 0.03, 3.0, 0.01)  # the first wins ties
_CLEAR_GAIN = 2.0  # standard errors
_CHUNK = 8192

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
    targets = scale * (marks - offset)
    landmarks, basis, values, to_coefficients = _decompose(vectors, scale, locality, seed)
    squares = basis**2
    # The last column is a constant. Its fit is the summed influence of the other texts on the one that is left out.
    columns = np.hstack([targets, scale])
    projected = basis.T @ columns

    def left_out(penalty: float) -> Matrix:
        kept = values / (values + penalty)
        residuals = columns - basis @ (kept[:, None] * projected)
        fitted = columns - residuals / (1 - squares @ kept).clip(min=1e-4)[:, None]
        mean_influence = fitted[:, -1:] / scale / max(len(vectors) - 1, 1)
        return np.asarray(fitted[:, :-1] + mean_influence * targets if debias else fitted[:, :-1])

    errors = np.array([((left_out(each) - targets) ** 2).sum(axis=1) for each in _PENALTIES])
    best = errors.sum(axis=1).argmin()
    gains = errors[0] - errors[best]
    is_clear = gains.mean() > _CLEAR_GAIN * gains.std() / np.sqrt(len(gains))
    penalty = _PENALTIES[best if is_clear or not debias else 0]
    coefficients = to_coefficients @ (projected[:, :-1] / (values + penalty)[:, None])
    learnt = {"landmarks": landmarks, "coefficients": coefficients, "offset": offset}
    return Regression(learnt, left_out(penalty) / scale + offset)


def scores(weights: Weights, vectors: Vectors, locality: float) -> NDArray[np.float64]:
    """The regression's output for these unit `vectors`. [texts, classes]"""
    chunks = np.split(vectors, range(_CHUNK, len(vectors), _CHUNK))
    parts = [_kernel(chunk, weights["landmarks"], locality) @ weights["coefficients"] for chunk in chunks]
    return np.asarray(np.concatenate(parts).astype(np.float64) + weights["offset"])


def _decompose(vectors: Vectors, scale: Matrix, locality: float, seed: int) -> tuple[Vectors, Matrix, Matrix, Matrix]:
    """The landmarks; U and s of the weighted kernel U diag(s) Uᵀ; and what turns U's coordinates into coefficients."""
    if len(vectors) <= _LANDMARKS:
        values, basis = _eigen(scale * _kernel(vectors, vectors, locality) * scale.T)
        return vectors, basis, values, scale * basis
    landmarks = vectors[np.random.default_rng(seed).choice(len(vectors), _LANDMARKS, replace=False)]
    values, basis = _eigen(_kernel(landmarks, landmarks, locality))
    whitening = basis / np.sqrt(values)
    features = scale * _kernel(vectors, landmarks, locality) @ whitening
    values, basis = _eigen(features.T @ features)
    roots = np.sqrt(values)
    return landmarks, np.asarray(features @ (basis / roots)), values, np.asarray(whitening @ basis * roots)


def _eigen(matrix: Matrix) -> tuple[Matrix, Matrix]:
    """Eigenvalues and vectors, less those that are only rounding error, as identical texts cause."""
    values, basis = np.linalg.eigh(matrix.astype(np.float64))
    kept = values > 1e-4
    return values[kept].astype(np.float32), basis[:, kept].astype(np.float32)


def _kernel(left: Vectors, right: Vectors, locality: float) -> Matrix:
    products = left @ right.T
    products -= 1
    products *= locality
    return np.asarray(np.exp(products, out=products))
