"""Scores of predicted probabilities [texts, classes].

True and predicted classes are indices [texts] or, where a text may have several, truth values [texts, classes].
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "METRICS",
    "TEST_METRICS",
    "as_probabilities",
    "class_counts",
    "class_scores",
    "decide",
    "decide_like",
    "has_classless",
    "measure",
    "sign",
]

METRICS = ("accuracy", "macro_f1", "log_loss")
TEST_METRICS = METRICS[:2]  # they need only the predicted classes

Labels = NDArray[Any]
Probabilities = NDArray[np.float64]


def sign(metric: str) -> int:
    """1 if more of `metric` is better, otherwise -1."""
    return -1 if metric == "log_loss" else 1


def as_probabilities(values: ArrayLike, texts: int, classes: int, multi_label: bool = False) -> Probabilities:
    """What a family has predicted, or an error if it is no probabilities."""
    probabilities = np.asarray(values, np.float64)
    if probabilities.shape != (texts, classes):
        raise ValueError(f"the predictions have the shape {probabilities.shape}, not {(texts, classes)}")
    answers = yes_or_no(probabilities) if multi_label else probabilities
    if not ((answers >= 0).all() and np.allclose(answers.sum(axis=1), 1, atol=1e-3)):
        raise ValueError("the predictions are not finite probabilities that sum to 1 for each text")
    return probabilities


def yes_or_no(probabilities: NDArray[Any]) -> NDArray[Any]:
    """Where a text may have several classes, each is a question of its own. [rows, classes] -> [rows · classes, 2]"""
    return np.stack([1 - probabilities.ravel(), probabilities.ravel()], axis=1)


def decide(probabilities: Probabilities, multi_label: bool, or_none: bool = False) -> Labels:
    """The likeliest class. With `multi_label` also all that are likelier than not, and with `or_none` only those."""
    best: Labels = probabilities.argmax(axis=1)
    if not multi_label:
        return best
    likely = probabilities > 0.5
    return likely if or_none else likely | (np.arange(probabilities.shape[1]) == best[:, None])


def decide_like(probabilities: Probabilities, labels: Labels) -> Labels:
    """`decide` as a model that has learnt these labels does: it gives a text no class only if some had none."""
    return decide(probabilities, labels.ndim == 2, has_classless(labels))


def has_classless(labels: Labels) -> bool:
    """Whether there is a text to which no class applies."""
    return labels.ndim == 2 and not labels.any(axis=1).all()


def measure(probabilities: Probabilities, labels: Labels) -> dict[str, float]:
    """Each of `METRICS`."""
    multi_label = labels.ndim == 2
    answers = yes_or_no(probabilities) if multi_label else probabilities
    of_truth = answers[np.arange(labels.size), labels.ravel().astype(int)]
    scores = class_scores(labels, decide_like(probabilities, labels), probabilities.shape[1])
    return scores | {"log_loss": float(-np.log(of_truth.clip(min=1e-12)).mean())}


def class_scores(labels: Labels, predicted: Labels, classes: int) -> dict[str, float]:
    """Each of `TEST_METRICS`. Macro-F1 is over the classes that occur among the true or the predicted ones."""
    right, true, given = class_counts(labels, predicted, classes)
    met = true + given
    accuracy = (predicted == labels).reshape(len(labels), -1).all(axis=1).mean()
    f1 = 2 * right[met > 0] / met[met > 0]
    return {"accuracy": float(accuracy), "macro_f1": float(f1.mean()) if len(f1) else 0.0}


def class_counts(labels: Labels, predicted: Labels, classes: int) -> NDArray[np.int64]:
    """For each class: how many texts rightly got it, how many have it, and how many got it. [3, classes]"""
    if labels.ndim == 2:
        return np.array([marks.sum(axis=0) for marks in (labels & predicted, labels, predicted)])
    return np.array([np.bincount(each, minlength=classes) for each in (labels[labels == predicted], labels, predicted)])
