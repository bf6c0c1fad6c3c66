"""Temperature scaling (Guo et al., 2017): one number that turns probabilities into honest confidences."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import log_softmax

from model.metrics import Labels, Probabilities, yes_or_no

__all__ = ["calibrated", "even_weights", "fit_sharpness", "fit_temperature"]

_LEAST_PROBABILITY = 1e-30  # validation probabilities are stored as float32
_LOG_FACTORS = (-7.0, 7.0)
_TEMPERATURE_SPREAD = 0.7
_FREEDOM = 8  # of the prior, a Student's t, whose heavy tails give way to clear evidence


def calibrated(probabilities: Probabilities, temperature: float, multi_label: bool = False) -> Probabilities:
    """softmax(log p / T), which keeps the order of the classes. [texts, classes]"""
    if multi_label:
        return calibrated(yes_or_no(probabilities), temperature)[:, 1].reshape(probabilities.shape)
    return np.asarray(np.exp(_log_calibrated(probabilities, temperature)))


def fit_temperature(probabilities: Sequence[Probabilities], labels: Sequence[Labels]) -> float:
    """The temperature with the least cross-entropy over all seeds' validation predictions.

    As in Platt's scaling, a label among n counts as (n + 1) / (n + 2) certain, or a few texts that are
    all right would drive every confidence to 1. Seeds may share their texts, so n is that of one seed.
    A weak prior keeps a few texts that are all wrong from flattening every confidence.
    """
    pooled = np.concatenate(probabilities, dtype=np.float64)
    truth = np.concatenate(labels)
    if truth.ndim == 2:
        pooled, truth = yes_or_no(pooled), truth.ravel().astype(int)
    doubt = 1 / (labels[0].size + 2)
    targets = np.full(pooled.shape, doubt / (pooled.shape[1] - 1))
    targets[np.arange(len(truth)), truth] = 1 - doubt

    def loss(log_temperature: float) -> float:
        cross_entropy = -(targets * _log_calibrated(pooled, math.exp(log_temperature))).sum() / len(labels)
        return float(cross_entropy) + _surprise(max(log_temperature, 0), _TEMPERATURE_SPREAD)

    return _best_factor(loss)


def fit_sharpness(
    logits: NDArray[Any], labels: Labels, weights: NDArray[np.float64], usual: float, spread: float
) -> float:
    """The factor on held-out `logits` [texts, classes] that is likeliest, given the `usual` one.

    A dozen labels leave an accuracy open by 30 points either way, so they must not decide alone.

    Args:
        weights: How many independent texts each row is worth.
        spread: How far the factor's logarithm usually lies from that of `usual`.
    """
    rows = np.arange(len(labels))

    def loss(log_factor: float) -> float:
        cross_entropy = -weights @ log_softmax(usual * math.exp(log_factor) * logits, axis=1)[rows, labels]
        return float(cross_entropy) + _surprise(log_factor, spread)

    return usual * _best_factor(loss)


def even_weights(labels: Labels) -> NDArray[np.float64]:
    """Weights under which each class counts alike. They sum to the number of texts that they are worth (Kish)."""
    weights = 1 / np.bincount(labels)[labels]
    return np.asarray(weights * weights.sum() / (weights @ weights))


def _surprise(log_factor: float, spread: float) -> float:
    """The prior's part of a loss, in nats."""
    return (_FREEDOM + 1) / 2 * math.log1p((log_factor / spread) ** 2 / _FREEDOM)


def _best_factor(loss: Callable[[float], float]) -> float:
    """The factor whose logarithm has the least `loss`."""
    from scipy.optimize import minimize_scalar

    return math.exp(minimize_scalar(loss, bounds=_LOG_FACTORS, method="bounded", options={"xatol": 0.002}).x)


def _log_calibrated(probabilities: Probabilities, temperature: float) -> Probabilities:
    return np.asarray(log_softmax(np.log(probabilities.clip(min=_LEAST_PROBABILITY)) / temperature, axis=1))
