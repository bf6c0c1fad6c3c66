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

# All are from draws of the training rows of public sets, and the first four are in log-odds.
_LEAST_USUAL_STEP = 0.05
_STEP_BY_LEAD = 0.08  # the further a classifier is above chance, the more it gains
_STEP_SPREAD = 0.12
_LUCK = 0.12  # of which texts are labelled next
_LEFT_OUT_POWER = 1.4
_NAME_WORTH = 2.5  # a class's name teaches as much as so many labels
_NORMAL_QUANTILE = 1.96


@dataclass(frozen=True)
class Point:
    """An accuracy with its 95% interval, at so many labels."""

    labels: int
    mean: float
    ci95: tuple[float, float]
    forecast: bool = False


def forecast(curve: Sequence[Point], class_sizes: Sequence[int], named_classes: int = 0) -> Point:
    """From points in the order of their labels. The last is of all labels, with each left out in turn."""
    labels = curve[-1].labels
    counts = np.array([*(point.labels for point in curve[:-1]), labels * _left_out_share(class_sizes)])
    names = _NAME_WORTH * named_classes
    doublings = np.log2((counts + names) / (labels + names))
    ahead = math.log2((2 * labels + names) / (labels + names))
    edge = 0.5 / (labels + 1)  # half a text keeps the odds of an accuracy of 0 or 1 finite
    odds = logit(np.clip([point.mean for point in curve], edge, 1 - edge))
    # The upper end of the last interval allows for the same loss as its place among the doublings does.
    errors = (odds - logit(np.clip([point.ci95[0] for point in curve], edge / 4, 1 - 2 * edge))) / _NORMAL_QUANTILE
    lead = max(float(np.average(odds, weights=errors**-2)) - logit(1 / len(class_sizes)), 0)
    usual = _LEAST_USUAL_STEP + _STEP_BY_LEAD * lead

    # Weighted least squares for the level and the step, with a normal prior on the step.
    design = np.column_stack([np.ones(len(curve)), doublings]) / errors[:, None]
    prior = np.diag([0, _STEP_SPREAD**-2])
    covariance = np.linalg.inv(design.T @ design + prior)
    level, step = covariance @ (design.T @ (odds / errors) + prior @ [0, usual])
    mean = level + ahead * max(step, 0)
    # All points are scored on the same texts, so together they fix the level no better than the best of them.
    reach = ahead - np.average(doublings, weights=errors**-2)
    margin = _NORMAL_QUANTILE * math.sqrt(errors.min() ** 2 + reach**2 * covariance[1, 1] + _LUCK**2)
    low, high = expit([mean - margin, mean + margin]).tolist()
    return Point(2 * labels, float(expit(mean)), (low, high), forecast=True)


def _left_out_share(class_sizes: Sequence[int]) -> float:
    """A text that is left out meets a class with one example fewer, and fares as if there were this share of labels."""
    sizes = np.maximum(class_sizes, 2)
    return float(np.average((1 - 1 / sizes) ** _LEFT_OUT_POWER, weights=class_sizes))
