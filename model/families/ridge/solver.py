"""From the scores of kernel ridge regression to probabilities. The leave-one-out scores say how sharp to make them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_expit, log_softmax, softmax

from graphs.algebra.vectors import Vectors
from model.calibration import even_weights
from model.kernel_ridge import Regression, regress, scores
from model.metrics import Probabilities
from model.ridge_logits import class_centres, compress, ridge_sharpness
from model.task import Fit, Weights, sample_rows

__all__ = ["predict", "solve"]

_SHARPNESS = (3.0, 60.0)  # with one label in a class, leaving it out says nothing, and these bounds decide
_SEVERAL = "several"  # among the weights if a text may have several classes, each with a probability of its own


def solve(
    vectors: Vectors,
    labels: NDArray[Any],
    classes: int,
    locality: float,
    balance: float,
    seed: int,
    debias: bool = True,
    importance: NDArray[np.float64] | None = None,
) -> Fit:
    """Fit unit `vectors` [labels, d], with leave-one-out probabilities.

    A text of a class of n weighs n^-balance, and the class's prior is (n + 1)^(1 - balance).
    A text's `importance` multiplies its weight, and the mean importance of a class its prior.
    """
    importance = np.ones(len(labels)) if importance is None else importance
    if labels.ndim == 2:
        return _solve_several(vectors, labels, locality, importance, seed)
    counts = np.bincount(labels, minlength=classes)
    weights = importance * counts[labels] ** -float(balance)
    marks = np.eye(classes, dtype=bool)[labels]
    ridge = regress(vectors, marks, locality, weights, seed, debias=debias)
    if not debias:
        return _plain_softmax(ridge, labels, weights)
    centres = class_centres(ridge.left_out, labels, even_weights(labels))
    left_out = compress(ridge.left_out - centres)
    sample = sample_rows(len(labels), classes)
    sharpness = ridge_sharpness(left_out[sample], labels[sample])
    log_prior = (1 - balance) * np.log(counts + 1)
    log_prior += np.log(np.where(counts, np.bincount(labels, importance, classes) / counts.clip(min=1), 1))
    link = {"offset": ridge.weights["offset"] - centres, "sharpness": np.array([sharpness]), "log_prior": log_prior}
    return Fit(
        {**ridge.weights, **link}, softmax(np.float32(sharpness) * left_out + log_prior.astype(np.float32), axis=1)
    )


def predict(weights: Weights, vectors: Vectors, locality: float) -> Probabilities:
    """Class probabilities. [rows, classes]"""
    logits = scores(weights, vectors, locality)
    if "sharpness" in weights:
        logits = weights["sharpness"] * compress(logits) + weights["log_prior"]
    return np.asarray(expit(logits) if _SEVERAL in weights else softmax(logits, axis=1))


def _plain_softmax(ridge: Regression, labels: NDArray[Any], weights: NDArray[np.float64]) -> Fit:
    def log_loss(sharpness: float) -> float:
        return float(-weights @ log_softmax(sharpness * ridge.left_out, axis=1)[np.arange(len(labels)), labels])

    sharpness = np.float32(minimize_scalar(log_loss, bounds=_SHARPNESS, method="bounded", options={"xatol": 0.05}).x)
    return Fit(_scaled(ridge.weights, sharpness, 0), softmax(sharpness * ridge.left_out.astype(np.float64), axis=1))


def _solve_several(vectors: Vectors, marks: NDArray[np.bool_], locality: float, weights: Any, seed: int) -> Fit:
    """All classes share one logistic curve, since most have too few texts for their own."""
    ridge = regress(vectors, marks, locality, weights, seed)
    signs = np.where(marks, 1.0, -1.0)
    left_out = ridge.left_out.astype(np.float64)

    def log_loss(curve: NDArray[np.float64]) -> float:
        return float(-log_expit(signs * curve[0] * (left_out - curve[1])).sum())

    sharpness, threshold = minimize(log_loss, [10.0, 0.4], bounds=[_SHARPNESS, (0.05, 0.95)]).x
    weights = {**_scaled(ridge.weights, np.float32(sharpness), float(threshold)), _SEVERAL: np.ones(1, np.int8)}
    return Fit(weights, expit(sharpness * (left_out - threshold)))


def _scaled(weights: Weights, sharpness: np.float32, threshold: float) -> Weights:
    offset = sharpness * (weights["offset"] - threshold)
    return {**weights, "coefficients": sharpness * weights["coefficients"], "offset": offset}
