"""Kernel ridge regression on one-hot labels, with k(x, y) = exp(locality · (x·y − 1)).

Leave-one-out predictions come in closed form (Rifkin and Lippert, 2007), so the penalty and the temperature
need no validation texts. Beyond 2,000 labels the kernel is spanned by that many of them (Nyström),
which keeps the cost linear.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from graphs.algebra.vectors import Vectors
from model.metrics import Labels, Probabilities
from model.task import Weights

__all__ = ["predict", "solve"]

_LANDMARKS = 2000
_PENALTIES = (0.3, 0.1, 1.0, 0.03, 3.0, 0.01)  # the first wins ties
_SHARPNESS = (3.0, 60.0)  # with one label in a class, leaving it out says nothing, and these bounds decide
_AT_ONCE = 8192

Matrix = NDArray[np.float32]


def solve(vectors: Vectors, labels: Labels, classes: int, locality: float, balance: float, seed: int) -> Weights:
    """Fit unit `vectors` [labels, d]. A class of n texts weighs each by n^-balance."""
    weights = np.bincount(labels)[labels] ** -float(balance)
    scale = np.sqrt(weights / weights.mean()).astype(np.float32)[:, None]
    offset = (np.bincount(labels, weights, classes) / weights.sum()).astype(np.float32)
    targets = scale * (np.eye(classes, dtype=np.float32)[labels] - offset)
    landmarks, basis, values, to_coefficients = _decompose(vectors, scale, locality, seed)
    projected, squares = basis.T @ targets, basis**2

    def left_out(penalty: float) -> Matrix:
        kept = values / (values + penalty)
        residuals = targets - basis @ (kept[:, None] * projected)
        return np.asarray(targets - residuals / (1 - squares @ kept).clip(min=1e-4)[:, None])

    penalty = min(_PENALTIES, key=lambda each: float(((left_out(each) - targets) ** 2).sum()))
    scores = left_out(penalty) / scale + offset

    def log_loss(sharpness: float) -> float:
        return float(-weights @ log_softmax(sharpness * scores, axis=1)[np.arange(len(labels)), labels])

    sharpness = np.float32(minimize_scalar(log_loss, bounds=_SHARPNESS, method="bounded", options={"xatol": 0.05}).x)
    coefficients = to_coefficients @ (projected / (values + penalty)[:, None])
    return {"landmarks": landmarks, "coefficients": sharpness * coefficients, "offset": sharpness * offset}


def predict(weights: Weights, vectors: Vectors, locality: float) -> Probabilities:
    """Class probabilities. [rows, classes]"""
    chunks = np.split(vectors, range(_AT_ONCE, len(vectors), _AT_ONCE))
    scores = np.concatenate(
        [_kernel(chunk, weights["landmarks"], locality) @ weights["coefficients"] for chunk in chunks]
    )
    return np.asarray(softmax(scores.astype(np.float64) + weights["offset"], axis=1))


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
    """Without the directions that are only rounding, as among identical texts."""
    values, basis = np.linalg.eigh(matrix.astype(np.float64))
    kept = values > 1e-4
    return values[kept].astype(np.float32), basis[:, kept].astype(np.float32)


def _kernel(left: Vectors, right: Vectors, locality: float) -> Matrix:
    products = left @ right.T
    products -= 1
    products *= locality
    return np.asarray(np.exp(products, out=products))
