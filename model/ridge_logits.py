"""From the scores of kernel ridge regression to logits in which no class is ahead for having more labels.

Ridge shrinks a rare class's score far below a common one's, even on the rare class's own texts, and weights on the
texts hardly change that. So each score is measured from its mean over the classes.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from model.calibration import even_weights, fit_sharpness
from model.metrics import Labels

__all__ = ["class_centres", "compress", "ridge_sharpness"]

# These were chosen on training rows of public sets.
_KNEE = 0.15
_USUAL_SEPARATION = 0.42  # times log(classes + 1), in units of the noise
_SPREAD = 0.2
_LEAST_NOISE = 0.03
_USUAL_NOISE = 0.09

Scores = NDArray[Any]  # [texts, classes]


def class_centres(left_out: Scores, labels: Labels, weights: NDArray[np.float64]) -> Scores:
    """Each class's mean score, under `weights` that make all classes equally common."""
    centres = np.average(left_out, axis=0, weights=weights)
    has_texts = np.bincount(labels, minlength=len(centres)) > 0
    return np.where(has_texts, centres, 1).astype(np.float32)  # a class without texts stays out of reach


def compress(centred: Scores) -> Scores:
    """Linear near 0 and logarithmic beyond, as a score estimates a probability and not its logarithm."""
    return np.asarray(_KNEE * np.arcsinh(centred / _KNEE))


def ridge_sharpness(compressed: Scores, labels: Labels) -> float:
    """What turns compressed leave-one-out scores into logits.

    For Gaussian scores it is the classes' separation over the noise. A few labels show the noise well but not the
    separation, so that starts from what is usual.
    """
    separation = _USUAL_SEPARATION * math.log(compressed.shape[1] + 1)
    judged = np.bincount(labels)[labels] > 1  # leaving out a class's only text says nothing
    if not judged.any():
        return separation / _USUAL_NOISE
    scores = compressed[judged]
    weights = even_weights(labels[judged])
    usual = separation / max(_noise(scores, labels[judged], weights), _LEAST_NOISE)
    return fit_sharpness(scores, labels[judged], weights, usual, _SPREAD)


def _noise(scores: Scores, labels: Labels, weights: NDArray[np.float64]) -> float:
    """The deviation of the scores, less what the lead of each text's own class explains."""
    classes = scores.shape[1]
    own_lead = np.average(scores[np.arange(len(labels)), labels] - scores.mean(axis=1), weights=weights)
    variance = np.average(scores.var(axis=1, ddof=1), weights=weights)
    return math.sqrt(max(variance - own_lead**2 * classes / (classes - 1) ** 2, 0))
