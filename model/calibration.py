"""Temperature scaling (Guo et al., 2017): one number that turns probabilities into honest confidences."""

from collections.abc import Sequence

import numpy as np
from scipy.special import log_softmax

from model.metrics import Labels, Probabilities, yes_or_no

__all__ = ["calibrated", "fit_temperature"]

_LEAST_PROBABILITY = 1e-30  # validation probabilities are stored as float32
_LOG_TEMPERATURES = (-7.0, 7.0)


def calibrated(probabilities: Probabilities, temperature: float, multi_label: bool = False) -> Probabilities:
    """softmax(log p / T), which keeps the order of the classes. [texts, classes]"""
    if multi_label:
        return calibrated(yes_or_no(probabilities), temperature)[:, 1].reshape(probabilities.shape)
    return np.asarray(np.exp(_log_calibrated(probabilities, temperature)))


def fit_temperature(probabilities: Sequence[Probabilities], labels: Sequence[Labels]) -> float:
    """The temperature with the least cross-entropy over all seeds' validation predictions.

    As in Platt's scaling, a label among n counts as (n + 1) / (n + 2) certain, or a few texts that are
    all right would drive every confidence to 1. Seeds may share their texts, so n is that of one seed.
    """
    from scipy.optimize import minimize_scalar

    pooled = np.concatenate(probabilities, dtype=np.float64)
    truth = np.concatenate(labels)
    if truth.ndim == 2:
        pooled, truth = yes_or_no(pooled), truth.ravel().astype(int)
    doubt = 1 / (labels[0].size + 2)
    targets = np.full(pooled.shape, doubt / (pooled.shape[1] - 1))
    targets[np.arange(len(truth)), truth] = 1 - doubt

    def cross_entropy(log_temperature: float) -> float:
        return float(-(targets * _log_calibrated(pooled, np.exp(log_temperature))).sum(axis=1).mean())

    return float(np.exp(minimize_scalar(cross_entropy, bounds=_LOG_TEMPERATURES, method="bounded").x))


def _log_calibrated(probabilities: Probabilities, temperature: float) -> Probabilities:
    return np.asarray(log_softmax(np.log(probabilities.clip(min=_LEAST_PROBABILITY)) / temperature, axis=1))
