"""95% intervals and p-values that allow for both seeds and texts.

The variance of a mean has two parts. That of the texts comes from random weights, which are the same in every seed
and on both sides of a difference, and which copies share. That of the seeds is their sample variance, less what the
first part has counted already. Student's quantile takes degrees of freedom that lean towards the number of seeds.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, sparray, vstack
from scipy.special import stdtr, stdtrit

from model.metrics import Labels

__all__ = ["Answers", "Estimate", "estimate", "estimate_left_out", "holm"]

_REPLICATES = 1000
_BATCH = 100
# Welch's rule squares the seeds' share of the variance, and covers too seldom when three seeds agree by luck.
# These powers, for a mean and for a difference, and the overlap, which would be 1, are from simulation.
_POWER = 0.75
_PAIRED_POWER = 0.1
_OVERLAP = 0.8
_NORMAL_QUANTILE = 1.96
_SHORTFALL_FACTOR = 2  # the bias of F1 is about twice what the weights add to it, in simulation
_FEWEST_FOR_MACRO_F1 = 6  # texts in a typical class; with fewer, the bias of F1 outgrows any interval
# Both are from draws of public sets, at 2 to 20 labels a class.
_WORTH_LEFT_OUT = 0.6  # left-out texts are judged by each other's labels, so their mistakes come together
_LEARNING_POWER = 1.4  # mistakes fall at most with this power of the number of examples in a text's own class
_UNTESTED: dict[str, Any] = {"ci95": None, "verdict": "tie", "p": None}

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Answers:
    """One seed's `true` and `predicted` classes of some rows: indices [rows], or truth values [rows, classes].

    Attributes:
        texts: A number for each row, which copies share, also between seeds.
    """

    texts: Labels
    true: NDArray[Any]
    predicted: NDArray[Any]


@dataclass(frozen=True)
class Estimate:
    """A score between 0 and 1, or the difference of two. Where no interval would hold its level, `ci95` is None.

    Attributes:
        scores: [seeds]
        draws: Each seed's score when the texts are weighted at random. [seeds, replicates]
        texts: How many independent texts the rows are worth.
        hidden_variance: What the draws cannot show, as for a small class of which no text was found.
        error_ratio: The model of interest may make only this share of the mistakes that were counted.
        enough_texts: Whether the texts can carry an interval.
    """

    scores: Floats
    draws: Floats
    texts: float
    hidden_variance: float = 0.0
    error_ratio: float = 1.0
    enough_texts: bool = True

    def summary(self) -> dict[str, Any]:
        """A config's mean and sample deviation over seeds, and the mean's interval.

        One seed has no interval, since nothing shows how much another would differ.
        """
        mean = float(self.scores.mean())
        if len(self.scores) == 1:
            return {"mean": mean, "std": 0.0, "ci95": None}
        return {"mean": mean, "std": float(self.scores.std(ddof=1)), "ci95": self._interval()}

    def alone(self) -> dict[str, Any]:
        """The score of one trained model, with its interval."""
        return {"mean": float(self.scores.mean()), "ci95": self._interval()}

    def lead_over(self, other: "Estimate") -> dict[str, Any]:
        """The paired difference of two configs, with its p-value. It is a tie unless its interval excludes 0."""
        lead = self.lead_alone(other)
        return lead if len(self.scores) > 1 else lead | _UNTESTED

    def lead_alone(self, other: "Estimate") -> dict[str, Any]:
        """The paired difference of two trained models, which only the texts make uncertain."""
        texts = min(self.texts, other.texts)
        # As if each side had won one more text (Bonett and Price, 2012), since on few texts they may agree by luck.
        luck = max(2 / (texts + 2) ** 2 / len(self.scores), self.hidden_variance + other.hidden_variance)
        lead = Estimate(self.scores - other.scores, self.draws - other.draws, texts, luck)
        mean = float(lead.scores.mean())
        if not (self.enough_texts and other.enough_texts):
            return {"mean": mean} | _UNTESTED
        error, freedom = lead._error(_PAIRED_POWER)
        margin = float(stdtrit(freedom, 0.975)) * error
        return {
            "mean": mean,
            "ci95": [max(mean - margin, -1.0), min(mean + margin, 1.0)],
            "verdict": "better" if mean > margin else "worse" if mean < -margin else "tie",
            "p": 2 * float(stdtr(freedom, -abs(mean) / error)),
        }

    def discounted(self, worth: float) -> "Estimate":
        """For answers that depend on each other, so that a text is only `worth` this share of an independent one."""
        centre = self.scores[:, None]
        return replace(
            self,
            draws=centre + (self.draws - centre) / math.sqrt(worth),
            texts=self.texts * worth,
            hidden_variance=self.hidden_variance / worth,
        )

    def _interval(self) -> list[float] | None:
        """Agresti and Coull's (1998), for as many trials as give this error. Wilson's is too short near 0 and 1."""
        if not self.enough_texts:
            return None
        mean = float(self.scores.mean())
        error, freedom = self._error(_POWER)
        margin = float(stdtrit(freedom, 0.975)) * error
        # Imagined texts, half of them right, are added to the real ones. This is their number over that of the real.
        added = margin**2 / (mean * (1 - mean)) if error > 1e-6 and 0 < mean < 1 else _NORMAL_QUANTILE**2 / self.texts
        centre = (mean + added / 2) / (1 + added)
        half = math.sqrt((margin**2 + added**2 / 2 + added**3 / 4) / (1 + added) ** 3)
        # F1 comes out too low in small classes. Weighting their texts lowers it further, which shows by how much.
        shortfall = max(0.0, mean - float(self.draws.mean()))
        low = max(0.0, min(mean, centre - half))
        high = min(1.0, max(mean, centre + half) + _SHORTFALL_FACTOR * shortfall)
        return [low, 1 - self.error_ratio * (1 - high)]

    def _error(self, power: float) -> tuple[float, float]:
        """The mean's standard error, and its degrees of freedom."""
        seeds = len(self.scores)
        others = max(self.texts - 1, 1)
        unbiased = (self.texts + 1) / others  # random weights vary a little less than new texts would
        by_texts = unbiased * float(self.draws.mean(axis=0).var()) + self.hidden_variance / seeds
        if seeds == 1:
            return math.sqrt(by_texts), others
        by_seeds = float(self.scores.var(ddof=1)) / seeds
        if seeds == 2:
            # Two seeds agree by luck too often for any pooling, so each part keeps its own quantile (Banerjee, 1961).
            return math.sqrt(by_seeds + by_texts * (stdtrit(others, 0.975) / stdtrit(1, 0.975)) ** 2), 1
        # What a seed gets right by luck on these texts shows both among seeds and among texts, and counts once.
        both = unbiased * float((self.draws - self.draws.mean(axis=0)).var(axis=1).sum()) / (seeds * (seeds - 1))
        by_seeds = max(0.0, by_seeds - _OVERLAP * both)
        share = by_seeds / (by_seeds + by_texts) if by_seeds else 0.0
        return math.sqrt(by_seeds + by_texts), 1 / (share**power / (seeds - 1) + (1 - share) ** 2 / others)


def estimate(seeds: Sequence[Answers], texts: int, classes: int) -> dict[str, Estimate]:
    """`accuracy`, `macro_f1` and `micro_f1`. With several labels to a text, an accurate answer has them all.

    The weights depend only on the number of `texts`, so two estimates on one corpus are paired.
    """
    rng = np.random.default_rng(0)
    tallies = [_tally(seed, texts, classes) for seed in seeds]
    counts = np.stack([tally @ np.ones((texts, 1)) for tally in tallies])
    batches = []
    for _ in range(_REPLICATES // _BATCH):
        # Exponential weights (the Bayesian bootstrap) are never zero, so no small class drops out.
        weights = rng.standard_exponential((texts, _BATCH))
        batches.append(_scores(np.stack([tally @ weights for tally in tallies]), classes))
    copies = np.bincount(np.concatenate([seed.texts for seed in seeds])).astype(float)
    worth = float(copies.sum() ** 2 / (copies**2).sum())  # Kish's effective size
    estimates = {
        metric: Estimate(scores[:, 0], np.concatenate([batch[metric] for batch in batches], axis=1), worth)
        for metric, scores in _scores(counts, classes).items()
    }
    counted_once = [tally @ _one_over_copies(seed, texts) for tally, seed in zip(tallies, seeds, strict=True)]
    estimates["macro_f1"] = _with_small_classes(estimates["macro_f1"], np.mean(counted_once, axis=0), classes)
    return estimates


def estimate_left_out(answers: Answers, texts: int, classes: int) -> dict[str, Estimate]:
    """`estimate` for the model that learns from all these texts, from the answers of those that each lacked one.

    A left-out text meets a class with one example fewer, so the fewer a class has, the more the score errs low.
    """
    marks = answers.true if answers.true.ndim == 2 else np.eye(classes, dtype=bool)[answers.true]
    sizes = marks.sum(axis=0)
    sizes = sizes[sizes > 0]
    ratios = (1 - 1 / sizes) ** _LEARNING_POWER
    by_text = float(np.average(ratios, weights=sizes))
    by_class = float(ratios.mean())
    return {
        metric: replace(each.discounted(_WORTH_LEFT_OUT), error_ratio=by_class if metric == "macro_f1" else by_text)
        for metric, each in estimate([answers], texts, classes).items()
    }


def _one_over_copies(seed: Answers, texts: int) -> Floats:
    return 1 / np.maximum(np.bincount(seed.texts, minlength=texts), 1)


def _with_small_classes(macro_f1: Estimate, counts: Floats, classes: int) -> Estimate:
    """A small class counts as much as any other in macro-F1, though its few texts show little of how it varies."""
    present = counts[classes:-2] > 0
    right = counts[:classes][present]
    met = counts[classes:-2][present]  # true plus predicted texts
    if not len(met):
        return replace(macro_f1, enough_texts=False)
    f1 = 2 * right / met
    one_more_right = 2 * (1 - f1) / (met + 2)
    one_more_wrong = f1 / (met + 1)
    variance = float((one_more_right**2 + one_more_wrong**2).sum()) / len(met) ** 2
    typical_size = 1 / float((2 / met).mean())  # the harmonic mean of the classes' texts
    return replace(macro_f1, hidden_variance=variance, enough_texts=round(typical_size) >= _FEWEST_FOR_MACRO_F1)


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
