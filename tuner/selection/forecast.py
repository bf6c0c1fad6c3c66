"""The accuracy at twice the labels, from that at fewer.

The odds of a right answer grow about as a power of the number of labels, so each doubling adds about the same to
their logarithm. A few labels show that step badly, so it starts from what is usual.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

__all__ = ["Point", "forecast"]

# In log-odds. All are from draws of the training rows of public sets.
_USUAL_STEP = 0.35
_STEP_SPREAD = 0.15
_FADING = 0.9  # of a step, from one doubling to the next
_LUCK = 0.12  # of which texts are labelled next
_NORMAL_QUANTILE = 1.96


@dataclass(frozen=True)
class Point:
    """An accuracy with its 95% interval, at so many labels."""

    labels: int
    mean: float
    ci95: tuple[float, float]
    forecast: bool = False


def forecast(curve: Sequence[Point]) -> Point:
    """From points in the order of their labels, of which the last is of all labels at hand."""
    doublings = np.log2([point.labels / curve[-1].labels for point in curve])
    # Half a text keeps an accuracy of 0 or 1 finite.
    edge = 0.5 / (curve[-1].labels + 1)
    odds = logit(np.clip([point.mean for point in curve], edge, 1 - edge))
    bounds = logit(np.clip([point.ci95 for point in curve], edge / 2, 1 - edge / 2))
    errors = (bounds[:, 1] - bounds[:, 0]) / (2 * _NORMAL_QUANTILE)
    design = np.column_stack([np.ones(len(curve)), doublings]) / errors[:, None]
    prior = np.diag([0, _STEP_SPREAD**-2])
    covariance = np.linalg.inv(design.T @ design + prior)
    level, step = covariance @ (design.T @ (odds / errors) + prior @ [0, _USUAL_STEP])
    mean = level + _FADING * max(step, 0)
    # All points are scored on the same texts, so together they fix the level no better than the best of them.
    margin = _NORMAL_QUANTILE * math.sqrt(errors.min() ** 2 + covariance[1, 1] + _LUCK**2)
    low, high = expit([mean - margin, mean + margin]).tolist()
    return Point(2 * curve[-1].labels, float(expit(mean)), (low, high), forecast=True)
