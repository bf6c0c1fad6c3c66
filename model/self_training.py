"""Learn from the unlabelled texts: a linear head that corrects a blend's answers.

A few labels place each class roughly. The blend's answers for a whole corpus show its centre and its spread, from
which a linear discriminant draws better borders. The constants are from development labels of public sets.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from graphs.algebra.vectors import Vectors, unit_rows
from model.class_shares import estimate_shares, shift_towards
from model.metrics import Labels, Probabilities
from model.task import Weights

__all__ = ["FEWEST_PER_CLASS", "learn_head", "with_head"]

FEWEST_PER_CLASS = 40  # unlabelled texts; fewer tell nothing of a class
_COMPONENTS = 192
_ROUNDS = 5
_SHRINKAGE = 0.25
_SHARPNESS = 5.0
_MOST_STRENGTH = 0.9
# The head has half its strength at so many unlabelled texts per class, and at more with each label per class.
# With fewer, texts mostly confirm their own answers.
_HALF_STRENGTH = 250
_HALF_STRENGTH_PER_LABEL = 5
_SCATTERED = (0.5, 2.0)  # standard errors, between which the strength falls to nothing
_MOST_COMPARED = 2000
_LEAST_PROBABILITY = 1e-8

Logits = NDArray[np.float64]  # [texts, classes]


def learn_head(probabilities: Probabilities, vectors: Vectors, labelled_vectors: Vectors, labels: Labels) -> Weights:
    """The head for a blend that gave these `probabilities` to the unlabelled texts with these `vectors`.

    It leaves the mean confidence as it is, so the blend's calibration holds without spending a label.
    """
    texts, classes = probabilities.shape
    probabilities = probabilities.clip(min=_LEAST_PROBABILITY)
    shift = shift_towards(probabilities, estimate_shares(probabilities, np.bincount(labels, minlength=classes)))
    teacher = _centred(np.log(probabilities) + shift)

    all_vectors = np.concatenate([vectors, labelled_vectors])
    components = _principal_components(all_vectors)
    points = all_vectors @ components
    half = _HALF_STRENGTH + _HALF_STRENGTH_PER_LABEL * len(labels) / classes
    strength = _MOST_STRENGTH / (1 + (half * classes / texts) ** 2) * _compactness(points[texts:], labels)
    logits = teacher
    for _ in range(_ROUNDS):
        memberships = np.concatenate([softmax(_SHARPNESS * logits, axis=1), np.eye(classes)[labels]])
        slopes, intercept = _discriminant(points, memberships)
        student = _centred(points[:texts] @ slopes + intercept)
        scale = strength * teacher.std(axis=0).mean() / max(student.std(axis=0).mean(), 1e-6)
        logits = (1 - strength) * teacher + scale * student

    factor = _factor_for(logits, _confidence(teacher))
    return {
        "kept": np.array([factor * (1 - strength)]),
        "coefficients": (factor * scale * components @ slopes).astype(np.float32),
        "intercept": factor * (scale * intercept + (1 - strength) * shift),
    }


def with_head(head: Weights, probabilities: Probabilities, vectors: Vectors) -> Probabilities:
    """The corrected probabilities of any texts."""
    kept = head["kept"] * np.log(probabilities.clip(min=_LEAST_PROBABILITY))
    return np.asarray(softmax(kept + vectors @ head["coefficients"] + head["intercept"], axis=1))


def _compactness(points: Vectors, labels: Labels) -> float:
    """1 if each class is one cloud, as a discriminant supposes, down to 0 if classes are scattered over many.

    In scattered classes, a labelled text's nearest other tells its class better than the nearest class mean does.
    """
    sample = np.argsort(np.linalg.norm(points, axis=1))[:: 1 + len(labels) // _MOST_COMPARED]
    points, labels = unit_rows(points[sample]), labels[sample]
    marks = np.eye(labels.max() + 1, dtype=np.float32)[labels]
    cosines = points @ points.T
    np.fill_diagonal(cosines, 0)
    by_mean = (cosines @ marks / (marks.sum(axis=0) - marks).clip(min=1)).argmax(axis=1) == labels
    np.fill_diagonal(cosines, -1)
    by_neighbour = labels[cosines.argmax(axis=1)] == labels
    lead = (by_neighbour.sum() - by_mean.sum()) / np.sqrt(max((by_neighbour != by_mean).sum(), 1))  # McNemar's z
    return float(np.interp(lead, _SCATTERED, (1, 0)))


def _principal_components(vectors: Vectors) -> Vectors:
    """Of vectors that are centred already. [dimensions, components]"""
    from scipy.linalg import eigh

    dimensions = vectors.shape[1]
    largest = max(0, dimensions - _COMPONENTS), dimensions - 1
    return np.asarray(eigh(vectors.T @ vectors, subset_by_index=largest)[1])


def _discriminant(points: Vectors, memberships: Probabilities) -> tuple[Logits, Logits]:
    """The slopes and the intercept of linear discriminant analysis on soft labels, with a shrunk covariance."""
    sizes = memberships.sum(axis=0) + 1e-3
    means = memberships.T @ points / sizes[:, None]
    covariance = (points.T @ points - (means.T * sizes) @ means) / len(points)
    even = max(np.trace(covariance) / len(covariance), 1e-6) * np.eye(len(covariance))
    slopes = np.linalg.solve((1 - _SHRINKAGE) * covariance + _SHRINKAGE * even, means.T)
    return slopes, np.log(sizes) - (means * slopes.T).sum(axis=1) / 2


def _factor_for(logits: Logits, confidence: float) -> float:
    """What to multiply the logits by for this mean confidence."""
    from scipy.optimize import minimize_scalar

    def gap(factor: float) -> float:
        return abs(_confidence(factor * logits) - confidence)

    return float(minimize_scalar(gap, bounds=(0.25, 4), method="bounded", options={"xatol": 0.005}).x)


def _confidence(logits: Logits) -> float:
    return float(softmax(logits, axis=1).max(axis=1).mean())


def _centred(logits: Logits) -> Logits:
    return np.asarray(logits - logits.mean(axis=1, keepdims=True))
