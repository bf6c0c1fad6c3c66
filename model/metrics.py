"""Scores of predicted probabilities [texts, classes] against true classes [texts]."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "METRICS",
    "TEST_METRICS",
    "as_probabilities",
    "class_scores",
    "confusion_matrix",
    "macro_f1",
    "measure",
    "sign",
]

METRICS = ("accuracy", "macro_f1", "log_loss")
TEST_METRICS = METRICS[:2]  # they need only the predicted classes

Labels = NDArray[np.int64]
Probabilities = NDArray[np.float64]


def sign(metric: str) -> int:
    """1 if more of `metric` is better, otherwise -1."""
    return -1 if metric == "log_loss" else 1


def as_probabilities(values: ArrayLike, texts: int, classes: int) -> Probabilities:
    """What a family has predicted, or an error if it is no probabilities."""
    found = np.asarray(values, np.float64)
    if found.shape != (texts, classes):
        raise ValueError(f"the predictions have the shape {found.shape}, not {(texts, classes)}")
    if not ((found >= 0).all() and np.allclose(found.sum(axis=1), 1, atol=1e-3)):
        raise ValueError("the predictions are not finite probabilities that sum to 1 for each text")
    return found


def measure(probabilities: Probabilities, labels: Labels) -> dict[str, float]:
    """Each of `METRICS`."""
    log_loss = float(-np.log(probabilities[np.arange(len(labels)), labels].clip(min=1e-12)).mean())
    return class_scores(labels, probabilities.argmax(axis=1), probabilities.shape[1]) | {"log_loss": log_loss}


def class_scores(labels: Labels, predicted: Labels, classes: int) -> dict[str, float]:
    """Each of `TEST_METRICS`."""
    f1 = macro_f1(confusion_matrix(labels, predicted, classes))
    return {"accuracy": float((predicted == labels).mean()), "macro_f1": f1}


def confusion_matrix(
    labels: Labels, predicted: Labels, classes: int, weights: NDArray[np.int64] | None = None
) -> NDArray[np.int64]:
    """Counts by true class (rows) and predicted class (columns). `weights` repeat texts, for a bootstrap."""
    counts = np.bincount(labels * classes + predicted, weights, minlength=classes**2)
    return counts.astype(np.int64).reshape(classes, classes)


def macro_f1(confusion: NDArray[np.int64]) -> float:
    """The mean F1 of the classes that occur among the true or the predicted labels."""
    totals = confusion.sum(axis=0) + confusion.sum(axis=1)
    return float((2 * confusion.diagonal()[totals > 0] / totals[totals > 0]).mean())
