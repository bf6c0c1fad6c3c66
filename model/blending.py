"""Blends: p ∝ Π pₘ^(sharpness · wₘ), with weights w that sum to 1.

A product, unlike a mean, lets the weights make up for members that are too sure or not sure enough.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.metrics import Labels, Probabilities

__all__ = ["Weighting", "choose_weights", "cross_fit", "mix", "yes_or_no"]

_LEAST_PROBABILITY = 1e-6  # so that no member can veto a class
_PULL = 2.0  # towards equal weights, in texts' worth of log loss
_MOST_MEMBERS = 4
_WORTH_KEEPING = 0.003  # nats per text that a member must save
_LEAST_SHARE = 0.02
_FOLDS = 5

Logs = NDArray[np.float32]  # [members, rows, classes]


@dataclass(frozen=True)
class Weighting:
    """The chosen `members`, by their places among the candidates, heaviest first."""

    members: list[int]
    weights: list[float]
    sharpness: float


def mix(probabilities: Sequence[Probabilities], weights: Sequence[float], sharpness: float) -> Probabilities:
    """The blend of its members' probabilities. [rows, classes]"""
    exponents = sharpness * np.asarray(weights) / sum(weights)
    return _softmax(np.tensordot(exponents, np.log(np.maximum(probabilities, _LEAST_PROBABILITY)), 1))


def yes_or_no(probabilities: NDArray[Any]) -> NDArray[Any]:
    """Where a text may have several classes, each is a question of its own. [rows, classes] -> [rows · classes, 2]"""
    return np.stack([1 - probabilities.ravel(), probabilities.ravel()], axis=1)


def choose_weights(
    probabilities: NDArray[np.float32], labels: Labels, texts: Labels, balanced: bool = False
) -> Weighting:
    """The few candidates, and their weights, with the least log loss.

    Args:
        probabilities: Each candidate's cross-fitted ones. [candidates, rows, classes]
        texts: Which text each row is. A text that several seeds validate on counts once.
        balanced: Count each class alike, as macro-F1 does.
    """
    logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
    counts = 1 / np.bincount(texts)[texts]
    if balanced:
        counts *= counts.sum() / np.bincount(labels, counts)[labels] / len(np.unique(labels))
    members = list(range(len(logs)))
    exponents, loss = _fit(logs, labels, counts, np.full(len(logs), 1 / len(logs)))
    while len(members) > 1:
        kept = np.flatnonzero(
            (exponents >= _LEAST_SHARE * exponents.sum()) & (np.arange(len(members)) != exponents.argmin())
        )
        fewer, their_loss = _fit(logs[[members[place] for place in kept]], labels, counts, exponents[kept])
        if len(members) <= _MOST_MEMBERS and their_loss > loss + _WORTH_KEEPING:
            break
        members, exponents, loss = [members[place] for place in kept], fewer, their_loss
    order = np.argsort(-exponents, kind="stable")
    return Weighting(
        [members[place] for place in order], (exponents[order] / exponents.sum()).tolist(), float(exponents.sum())
    )


def cross_fit(
    probabilities: NDArray[np.float32], labels: Labels, texts: Labels, balanced: bool = False
) -> Probabilities:
    """The blend's probabilities for each row, with members and weights that were chosen without that row's text."""
    distinct, first, places = np.unique(texts, return_index=True, return_inverse=True)
    folds = (np.argsort(np.lexsort((distinct, labels[first]))) % _FOLDS)[places]  # dealt out class by class
    found = np.empty(probabilities.shape[1:])
    for fold in np.unique(folds):
        held = folds == fold
        chosen = choose_weights(probabilities[:, ~held], labels[~held], texts[~held], balanced)
        found[held] = mix(list(probabilities[chosen.members][:, held]), chosen.weights, chosen.sharpness)
    return found


def _fit(
    logs: Logs, labels: Labels, counts: NDArray[np.float64], start: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """The exponents with the least penalised log loss, which is convex in them, and their plain log loss."""
    from scipy.optimize import minimize

    rows, shares = np.arange(len(labels)), (counts / counts.sum()).astype(np.float32)
    flat, pull = logs.reshape(len(logs), -1), _PULL / counts.sum()

    def penalised(exponents: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        errors = _softmax((exponents.astype(np.float32) @ flat).reshape(logs.shape[1:]))
        loss = -shares @ np.log(errors[rows, labels] + 1e-30)
        errors[rows, labels] -= 1
        away = exponents - 1 / len(exponents)
        return float(loss + pull * away @ away), flat @ (errors * shares[:, None]).ravel() + 2 * pull * away

    best = minimize(penalised, start, jac=True, method="L-BFGS-B", bounds=[(1e-3, None)] * len(start), tol=1e-5)
    return best.x, float(best.fun - pull * ((best.x - 1 / len(start)) ** 2).sum())


def _softmax(scores: NDArray[Any]) -> NDArray[Any]:
    raised = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(raised / raised.sum(axis=1, keepdims=True))
