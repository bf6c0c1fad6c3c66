"""95% intervals and p-values that allow for both seeds and texts. docs/protocol.md gives the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, sparray, vstack
from scipy.special import stdtr, stdtrit

from model.metrics import Labels

__all__ = ["Answers", "Estimate", "estimate", "holm"]

_REPLICATES = 1000
_BATCH = 100
# Welch's rule squares the seeds' share of the variance, and covers too seldom when three seeds agree by luck.
# These powers, for a mean and for a difference, and the overlap, which would be 1, are from simulation.
_POWER = 0.75
_PAIRED_POWER = 0.1
_OVERLAP = 0.8

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Answers:
    """One seed's `true` and `predicted` classes of some rows: indices [rows], or truth values [rows, classes].

    Attributes:
        texts: A number for each row, which identical texts share, also between seeds.
    """

    texts: Labels
    true: NDArray[Any]
    predicted: NDArray[Any]


@dataclass(frozen=True)
class Estimate:
    """A score between 0 and 1, or the difference of two.

    Attributes:
        scores: [seeds]
        draws: Each seed's score when the texts are weighted at random. [seeds, replicates]
        texts: How many independent texts the rows are worth.
    """

    scores: Floats
    draws: Floats
    texts: float

    def summary(self) -> dict[str, Any]:
        """The mean and sample deviation over seeds, and the mean's interval."""
        mean = float(self.scores.mean())
        error, freedom = self._error(_POWER)
        # Wilson's interval, for as many trials as give this error, stays honest near 0 and 1.
        trials = mean * (1 - mean) / error**2 if error > 1e-6 and 0 < mean < 1 else self.texts
        spread = float(stdtrit(freedom, 0.975)) ** 2 / trials
        centre = mean + spread / 2
        half = math.sqrt(spread * mean * (1 - mean) + spread**2 / 4)
        low = max(0.0, min(mean, (centre - half) / (1 + spread)))
        high = min(1.0, max(mean, (centre + half) / (1 + spread)))
        deviation = float(self.scores.std(ddof=1)) if len(self.scores) > 1 else 0.0
        return {"mean": mean, "std": deviation, "ci95": [low, high]}

    def alone(self) -> dict[str, Any]:
        """The `summary` of one model, which has no deviation over seeds."""
        return {name: value for name, value in self.summary().items() if name != "std"}

    def discounted(self, worth: float) -> "Estimate":
        """For answers that depend on each other, so that a text is only `worth` this share of an independent one."""
        centre = self.scores[:, None]
        return Estimate(self.scores, centre + (self.draws - centre) / math.sqrt(worth), self.texts * worth)

    def lead_over(self, other: "Estimate") -> dict[str, Any]:
        """The paired difference, with its p-value. One whose interval holds 0 is a tie."""
        lead = Estimate(self.scores - other.scores, self.draws - other.draws, min(self.texts, other.texts))
        mean = float(lead.scores.mean())
        error, freedom = lead._error(_PAIRED_POWER)
        half = float(stdtrit(freedom, 0.975)) * error
        verdict = "better" if mean > half else "worse" if mean < -half else "tie"
        p = 2 * float(stdtr(freedom, -abs(mean) / error)) if error else float(not mean)
        return {"mean": mean, "ci95": [mean - half, mean + half], "verdict": verdict, "p": p}

    def _error(self, power: float) -> tuple[float, float]:
        """The mean's standard error, and its degrees of freedom."""
        seeds = len(self.scores)
        others = max(self.texts - 1, 1)
        unbiased = (self.texts + 1) / others  # random weights vary a little less than new texts would
        by_texts = unbiased * float(self.draws.mean(axis=0).var())
        if seeds == 1:
            return math.sqrt(by_texts), others
        # What a seed gets right by luck on these texts shows both among seeds and among texts, and counts once.
        both = unbiased * float((self.draws - self.draws.mean(axis=0)).var(axis=1).sum()) / (seeds * (seeds - 1))
        by_seeds = max(0.0, float(self.scores.var(ddof=1)) / seeds - _OVERLAP * both)
        share = by_seeds / (by_seeds + by_texts) if by_seeds else 0.0
        return math.sqrt(by_seeds + by_texts), 1 / (share**power / (seeds - 1) + (1 - share) ** 2 / others)


def estimate(seeds: Sequence[Answers], texts: int, classes: int) -> dict[str, Estimate]:
    """`accuracy`, `macro_f1` and `micro_f1`. With several labels to a text, an accurate answer has them all.

    The weights depend only on the number of `texts`, so two estimates on one corpus are paired.
    """
    rng = np.random.default_rng(0)
    tallies = [_tally(seed, texts, classes) for seed in seeds]
    parts = []
    # Exponential weights (the Bayesian bootstrap) are never zero, so no small class drops out.
    for batch in range(1 + _REPLICATES // _BATCH):
        weights = rng.standard_exponential((texts, _BATCH)) if batch else np.ones((texts, 1))
        parts.append(_scores(np.stack([tally @ weights for tally in tallies]), classes))
    copies = np.bincount(np.concatenate([seed.texts for seed in seeds])).astype(float)
    worth = float(copies.sum() ** 2 / (copies**2).sum())  # Kish's effective size
    return {
        metric: Estimate(scores[:, 0], np.concatenate([part[metric] for part in parts[1:]], axis=1), worth)
        for metric, scores in parts[0].items()
    }


def _tally(seed: Answers, texts: int, classes: int) -> csr_array:
    """Counts for each text: each class's hits, each class's true plus predicted rows, right rows, and all rows."""
    count = len(seed.texts)

    def one_hot(indices: NDArray[Any], width: int) -> sparray:
        if indices.ndim == 2:
            return csr_array(indices.astype(float))
        return csr_array((np.ones(count), (np.arange(count), indices)), (count, width))

    true, predicted = one_hot(seed.true, classes), one_hot(seed.predicted, classes)
    whole = csr_array(np.stack([abs(true - predicted).sum(axis=1) == 0, np.ones(count)]))
    return csr_array(vstack([(true * predicted).T, (true + predicted).T, whole]) @ one_hot(seed.texts, texts))


def _scores(counts: Floats, classes: int) -> dict[str, Floats]:
    right, met = counts[:, :classes], counts[:, classes:-2]
    return {
        "accuracy": counts[:, -2] / counts[:, -1],
        "macro_f1": (2 * right / np.where(met > 0, met, 1)).sum(axis=1) / np.maximum((met > 0).sum(axis=1), 1),
        "micro_f1": 2 * right.sum(axis=1) / np.maximum(met.sum(axis=1), 1e-12),
    }


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's step-down adjustment, which bounds the chance of any false finding in the whole table."""
    order = np.argsort(p_values, kind="stable")
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, float(value)) for value in adjusted]
