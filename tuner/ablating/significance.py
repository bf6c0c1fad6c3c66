"""P-values from the resamples that give the intervals, and Holm's correction for a table of them."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["holm", "p_value"]


def p_value(differences: NDArray[np.float64]) -> float:
    """Twice the share of resampled differences on the rarer side of 0. Under 0.05, the 95% interval excludes 0.

    The observed sample counts as one more resample, so the result is never 0.
    """
    rarer = min(int((differences <= 0).sum()), int((differences >= 0).sum()))
    return min(1.0, 2 * (rarer + 1) / (len(differences) + 1))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, which bounds the chance of any false finding in the whole table."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in adjusted]
