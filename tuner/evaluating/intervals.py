"""95% intervals and p-values from a bootstrap over both seeds and texts."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from model.metrics import TEST_METRICS
from tuner.store.record import Predictions

__all__ = ["bootstrap", "difference", "holm", "interval", "p_value", "summarise"]

_REPLICATES = 2000
_AT_ONCE = 100

Draws = NDArray[np.float64]


def bootstrap(seeds: Sequence[Predictions], texts: int, classes: int) -> dict[str, Draws]:
    """Each metric's mean over seeds, in each of 2,000 resamples of the seeds and of the corpus's texts.

    The resamples depend only on the numbers of seeds and texts, so the draws of two arms are paired.
    A text is weighted alike in every seed, since the seeds' test sets overlap almost entirely.
    """
    rng = np.random.default_rng(0)
    tallies = [_tally(seed, texts, classes) for seed in seeds]
    draws: dict[str, list[Draws]] = {metric: [] for metric in TEST_METRICS}
    for _ in range(_REPLICATES // _AT_ONCE):
        # Exponential weights (the Bayesian bootstrap) are never zero, so no small class drops out.
        weights = rng.standard_exponential((texts, _AT_ONCE), np.float32)
        chosen = rng.integers(len(seeds), size=(len(seeds), _AT_ONCE))
        counts = np.stack([tally @ weights for tally in tallies]).reshape(len(seeds), 3, classes, -1)
        right, true, predicted = counts.astype(np.float64).swapaxes(0, 1)
        met = true + predicted
        scores = {
            "accuracy": right.sum(axis=1) / true.sum(axis=1),
            "macro_f1": (2 * right / np.where(met > 0, met, 1)).sum(axis=1) / (met > 0).sum(axis=1),
        }
        for metric, by_seed in scores.items():
            draws[metric].append(np.take_along_axis(by_seed, chosen, axis=0).mean(axis=0))
    return {metric: np.concatenate(parts) for metric, parts in draws.items()}


def interval(draws: Draws) -> list[float]:
    """The central 95% of the draws."""
    return [float(end) for end in np.percentile(draws, [2.5, 97.5])]


def summarise(scores: Sequence[float], draws: Draws) -> dict[str, Any]:
    """The mean and sample deviation over seeds, and the mean's interval."""
    std = float(np.std(scores, ddof=1)) if len(scores) > 1 else 0.0
    return {"mean": float(np.mean(scores)), "std": std, "ci95": interval(draws)}


def difference(scores: Sequence[float], others: Sequence[float], draws: Draws, other_draws: Draws) -> dict[str, Any]:
    """The paired difference `scores` - `others`. One whose interval holds 0 is a tie."""
    low, high = interval(draws - other_draws)
    verdict = "better" if low > 0 else "worse" if high < 0 else "tie"
    return {"mean": float(np.mean(scores) - np.mean(others)), "ci95": [low, high], "verdict": verdict}


def _tally(seed: Predictions, texts: int, classes: int) -> csr_array:
    """Times the texts' weights, this gives each class's right, true and predicted counts. [3 classes, texts]"""
    hit = seed.labels == seed.predicted
    counters = np.concatenate([seed.labels[hit], classes + seed.labels, 2 * classes + seed.predicted])
    rows = np.concatenate([seed.rows[hit], seed.rows, seed.rows])
    return csr_array((np.ones(len(rows), np.float32), (counters, rows)), (3 * classes, texts))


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
