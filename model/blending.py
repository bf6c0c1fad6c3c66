"""Blends: p ∝ Π pₘ^(sharpness · wₘ), with weights w that sum to 1.

A product, unlike a mean, lets the weights make up for members that are too sure or not sure enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from model.metrics import Labels, Probabilities, yes_or_no
from model.task import deal_folds

__all__ = ["FEWEST_TO_CHOOSE", "Weighting", "choose_weights", "cross_fit", "mix"]

_LEAST_PROBABILITY = 1e-6  # so that no member can veto a class
_PULL = 2.0  # towards equal weights, in texts' worth of log loss
_CAUTIOUS_PULL = 10.0
FEWEST_TO_CHOOSE = 100  # texts; fewer cannot show which of some like candidates is the best
_MOST_MEMBERS = 4
_WORTH_KEEPING = 0.003  # nats per text that a member must save
_LEAST_SHARE = 0.02

Stack = NDArray[np.float32]  # [members, rows, classes]
Numbers = NDArray[np.float64]


@dataclass(frozen=True)
class Weighting:
    """The chosen `members`, by their places among the candidates, heaviest first."""

    members: list[int]
    weights: list[float]
    sharpness: float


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


def choose_weights(
    probabilities: Stack, labels: Labels, texts: Labels, balanced: bool = False, cautious: bool = False
) -> Weighting:
    """The few candidates, and their weights, with the least log loss.

    Args:
        probabilities: Each candidate's held-out ones.
        texts: Which text each row is. A text that several seeds validate on counts once.
        balanced: Count each class alike, as macro-F1 does.
        cautious: For candidates that are alike and calibrated. Stay near equal weights, and at a sharpness of 1.
    """
    logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    counts = 1 / np.bincount(texts)[texts]
    if balanced:
        counts *= counts.sum() / np.bincount(labels, counts)[labels] / len(np.unique(labels))
    members = np.arange(len(logs))
    pull = _CAUTIOUS_PULL if cautious else _PULL
    may_drop = not cautious or len(np.unique(texts)) >= FEWEST_TO_CHOOSE
    exponents, loss = _fit(logs, labels, counts, np.full(len(logs), 1 / len(logs)), pull)
    while len(members) > 1:
        kept = exponents >= _LEAST_SHARE * exponents.sum()
        kept[exponents.argmin()] = False
        fewer, their_loss = _fit(logs[members[kept]], labels, counts, exponents[kept], pull)
        is_useful = their_loss > loss + _WORTH_KEEPING
        is_negligible = exponents.min() < _LEAST_SHARE * exponents.sum()
        if len(members) <= _MOST_MEMBERS and (is_useful or not (may_drop or is_negligible)):
            break
        members = members[kept]
        exponents, loss = fewer, their_loss
    order = np.argsort(-exponents, kind="stable")
    sharpness = float(exponents.sum())
    return Weighting(members[order].tolist(), (exponents[order] / sharpness).tolist(), 1.0 if cautious else sharpness)


def cross_fit(
    probabilities: Stack, labels: Labels, texts: Labels, balanced: bool = False, cautious: bool = False
) -> Probabilities:
    """The blend's probabilities for each row, with members and weights that were chosen without that row's text."""
    _, first, places = np.unique(texts, return_index=True, return_inverse=True)
    folds = deal_folds(labels[first])[places]
    blended = np.empty(probabilities.shape[1:])
    for fold in np.unique(folds):
        held = folds == fold
        chosen = choose_weights(probabilities[:, ~held], labels[~held], texts[~held], balanced, cautious)
        blended[held] = mix(list(probabilities[chosen.members][:, held]), chosen.weights, chosen.sharpness)
    return blended


def _fit(logs: Stack, labels: Labels, counts: Numbers, start: Numbers, strength: float) -> tuple[Numbers, float]:
    """The exponents with the least penalised log loss, which is convex in them, and their plain log loss."""
    from scipy.optimize import minimize

    rows = np.arange(len(labels))
    shares = (counts / counts.sum()).astype(np.float32)
    flat = logs.reshape(len(logs), -1)
    pull = strength / counts.sum()

    def penalised(exponents: Numbers) -> tuple[float, Numbers]:
        errors = softmax((exponents.astype(np.float32) @ flat).reshape(logs.shape[1:]), axis=1)
        loss = -shares @ np.log(errors[rows, labels] + 1e-30)
        errors[rows, labels] -= 1
        away = exponents - 1 / len(exponents)
        return float(loss + pull * away @ away), flat @ (errors * shares[:, None]).ravel() + 2 * pull * away

    best = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=[(1e-3, None)] * len(start), tol=1e-5)
    return best.x, float(best.fun - pull * ((best.x - 1 / len(start)) ** 2).sum())
