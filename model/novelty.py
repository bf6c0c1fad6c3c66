"""How little a text fits any class: the top score of a kernel ridge, against those of the labelled texts.

Probabilities will not do for this. They sum to 1, so a text that is far from every class can still get a high one.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors, unit_rows
from model.kernel_ridge import Regression, regress, scores
from model.task import Weights

__all__ = ["FEWEST_FOR_NOVELTY", "LOCALITY", "fit_novelty", "novelty", "plain_ridge", "side_by_side"]

FEWEST_FOR_NOVELTY = 4
LOCALITY = 0.5
_NOVELTY_LOCALITY = 2.0  # a narrower kernel tells more texts of held-out classes from the others
_LEAST_VARIANCE = 0.01


def side_by_side(views: Sequence[Vectors]) -> Vectors:
    """One unit vector for each text, from its vectors in several views."""
    return unit_rows(np.concatenate(views, axis=1))


def plain_ridge(vectors: Vectors, marks: NDArray[np.bool_]) -> Regression:
    """Without smoothing, which would draw a stranger or a wrongly labelled text towards its neighbours."""
    return regress(vectors, marks, LOCALITY)


def fit_novelty(vectors: Vectors, marks: NDArray[np.bool_]) -> Weights:
    """From the uncentred vectors of distinct labelled texts [texts, d], and their classes [texts, classes].

    Centred on a few texts, all others would seem about equally far. And with an intercept, a text that is far from
    them all would score the commonest class's share rather than 0.
    """
    variance = float(vectors.var(axis=0).sum())  # some encoders keep all texts in a narrow cone
    locality = _NOVELTY_LOCALITY / max(variance, _LEAST_VARIANCE)
    ridge = regress(vectors, marks, locality, intercept=False)
    reference = np.sort(ridge.left_out.max(axis=1))
    return {**ridge.weights, "reference": reference, "locality": np.array([locality]), "uncentred": np.array([True])}


def novelty(weights: Weights, vectors: Vectors) -> NDArray[np.float64]:
    """The share of labelled texts that fitted better when they were left out, so 5% of texts like them pass 0.95."""
    reference = weights["reference"].astype(np.float64)
    ends = [min(reference[0], 0) - 1e-6, *reference, max(reference[-1], 1) + 1]
    best = scores(weights, vectors, float(weights["locality"][0])).max(axis=1)
    return np.asarray(np.interp(best, ends, np.linspace(1, 0, len(ends))))
