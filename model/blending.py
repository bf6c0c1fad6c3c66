"""Blends: p ∝ Π pₘ^(sharpness · wₘ), with weights w that sum to 1.

A product, unlike a mean, lets the weights make up for members that are too sure or not sure enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from model.metrics import Labels, Probabilities, yes_or_no
from model.task import deal_folds

__all__ = ["Panel", "Weighting", "choose_weights", "cross_fit", "mix"]

_LEAST_PROBABILITY = 1e-6  # so that no member can veto a class
# Both are in nats, summed over the texts, and from development labels of public sets.
_PULL = 10.0  # towards the prior weights
_ENTRY_COST = 3.0  # for each unit of weight on a candidate that has no prior weight
_LEAST_SHARE = 0.04
_LEAST_EXPONENT = 1e-6

Stack = NDArray[np.float32]  # [members, rows, classes]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Panel:
    """Candidates' held-out `probabilities`, and the `labels` that judge them.

    Attributes:
        prior: What each candidate is worth before any label is seen, in any unit. If all are 0, they count alike.
        texts: Which text each row is. A text that several seeds validate on counts once.
        balanced: Count each class alike, as macro-F1 does.
    """

    probabilities: Stack
    prior: Numbers
    labels: Labels
    texts: Labels
    balanced: bool = False

    def take(self, rows: NDArray[np.bool_]) -> Self:
        """With only these rows."""
        return replace(
            self, probabilities=self.probabilities[:, rows], labels=self.labels[rows], texts=self.texts[rows]
        )


@dataclass(frozen=True)
class Weighting:
    """The chosen `members`, by their places among the candidates, heaviest first."""

    members: list[int]
    weights: list[float]

    @classmethod
    def of(cls, exponents: Numbers) -> Self:
        """Without the candidates that are too light to be worth their time in predicting."""
        shares = _shares(exponents)
        members = np.argsort(-shares, kind="stable")
        members = members[shares[members] >= min(_LEAST_SHARE, shares.max())]
        return cls(members.tolist(), _shares(shares[members]).tolist())


def mix(
    probabilities: Sequence[Probabilities], weights: Sequence[float], sharpness: float, multi_label: bool = False
) -> Probabilities:
    """The blend of its members' probabilities. [rows, classes]"""
    if multi_label:
        answers = mix([yes_or_no(each) for each in probabilities], weights, sharpness)
        return answers[:, 1].reshape(probabilities[0].shape)
    exponents = sharpness * np.asarray(weights) / sum(weights)
    logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    return np.asarray(softmax(np.tensordot(exponents, logs, 1), axis=1))


def choose_weights(panel: Panel) -> Weighting:
    """The weights with the least log loss, held near the prior ones. That is convex in the members' exponents."""
    from scipy.optimize import minimize

    labels = panel.labels
    rows = np.arange(len(labels))
    counts = 1 / np.bincount(panel.texts)[panel.texts]
    if panel.balanced:
        counts *= counts.sum() / np.bincount(labels, counts)[labels] / len(np.unique(labels))
    texts = counts.sum()
    shares = (counts / texts).astype(np.float32)
    logs = np.log(np.maximum(panel.probabilities, _LEAST_PROBABILITY)).reshape(len(panel.prior), -1)
    prior = _shares(panel.prior)
    costs = _ENTRY_COST * (prior == 0)

    def penalised(exponents: Numbers) -> tuple[float, Numbers]:
        errors = softmax((exponents.astype(np.float32) @ logs).reshape(len(rows), -1), axis=1)
        loss = -shares @ np.log(errors[rows, labels] + 1e-30)
        errors[rows, labels] -= 1
        away = exponents - prior
        penalty = (_PULL * away @ away + costs @ exponents) / texts
        return float(loss + penalty), logs @ (errors * shares[:, None]).ravel() + (2 * _PULL * away + costs) / texts

    bounds = [(_LEAST_EXPONENT * each, None) for each in prior]  # if no candidate is any good, the prior stands
    return Weighting.of(minimize(penalised, prior, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-5).x)


def cross_fit(panel: Panel) -> Probabilities:
    """The blend's probabilities for each row, with members and weights that were chosen without that row's text."""
    _, first, places = np.unique(panel.texts, return_index=True, return_inverse=True)
    folds = deal_folds(panel.labels[first])[places]
    blended = np.empty(panel.probabilities.shape[1:])
    for fold in np.unique(folds):
        held = folds == fold
        chosen = choose_weights(panel.take(~held))
        blended[held] = mix(list(panel.probabilities[chosen.members][:, held]), chosen.weights, 1.0)
    return blended


def _shares(weights: Numbers) -> Numbers:
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))
