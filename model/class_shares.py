"""Estimate a corpus's class shares, and move a model's answers to them.

Labels that were drawn evenly from an uneven corpus make a model say its rare classes far too often.
"""

import numpy as np
from numpy.typing import NDArray

from model.metrics import Probabilities

__all__ = ["estimate_shares", "shift_towards"]

_ROUNDS = 30
_DAMPING = 0.6  # undamped, the estimate runs away with any bias of the model
# The variance of a log share that is only noise, times the labels per class and the unlabelled texts per class.
_LABEL_NOISE = 0.3
_CORPUS_NOISE = 2.0

Numbers = NDArray[np.float64]


def estimate_shares(probabilities: Probabilities, label_counts: NDArray[np.int64]) -> Numbers:
    """Each class's share of the unlabelled texts that got these `probabilities`, by EM (Saerens et al., 2002).

    Our models lean from their labels' shares towards even ones on purpose, for the sake of rare classes. So a share
    between the two is left as it is, and labels that were drawn at random change little.
    """
    texts, classes = probabilities.shape
    labelled = (label_counts + 0.5) / (label_counts + 0.5).sum()
    answered = probabilities.mean(axis=0)
    expected = np.clip(answered, np.minimum(labelled, 1 / classes), np.maximum(labelled, 1 / classes))
    shares = answered
    for _ in range(_ROUNDS):
        shares = _mean_answer(probabilities, (shares / expected) ** _DAMPING)
    surprise = np.log(shares / expected)
    noise = _LABEL_NOISE / (label_counts.mean() + 1) + _CORPUS_NOISE * classes / texts
    trust = max(0.0, 1 - noise / max(surprise.var(ddof=1), noise))  # James and Stein's shrinkage
    shares = expected * np.exp(trust * surprise)
    return np.asarray(shares / shares.sum())


def shift_towards(probabilities: Probabilities, shares: Numbers) -> Numbers:
    """What to add to each class's logit for the mean answer to be `shares`."""
    factors = np.ones(len(shares))
    for _ in range(_ROUNDS):
        factors *= shares / _mean_answer(probabilities, factors)
    return np.log(factors)


def _mean_answer(probabilities: Probabilities, factors: Numbers) -> Numbers:
    """The mean of the probabilities, once each class's are multiplied by its factor."""
    return np.asarray(factors * ((1 / (probabilities @ factors)) @ probabilities) / len(probabilities))
