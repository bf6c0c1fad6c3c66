"""`audit`: the labels that the other texts speak against."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import Corpus, identity
from model.kernel_ridge import regress
from model.metrics import Labels
from model.novelty import LOCALITY
from model.ridge_logits import class_centres, compress, ridge_sharpness
from model.task import Rows

__all__ = ["Doubts", "doubt_labels"]

# Times the log of the ratio of two classes' sizes. Without it, false alarms could outnumber a rare class's texts.
_RARER_HANDICAP = 0.2
_TRUST_IN_DOUBTED = 0.05
_ROUNDS = 4
_MOST_DOUBT = 0.9999  # 1 is for a label that a text's own copies contradict


@dataclass(frozen=True)
class Doubts:
    """The labelled rows, the likeliest mistake first.

    Attributes:
        doubt: Between 0 and 1, and above a half if there is a `likelier` label.
        conflicts: Each text that is repeated under several labels, with their counts.
    """

    rows: Rows
    doubt: NDArray[np.float64]
    likelier: list[str | None]
    conflicts: dict[str, dict[str, int]]


def doubt_labels(corpus: Corpus, vectors: Vectors) -> Doubts:
    """The odds of the best other class against each label, in a fit without that text and its copies.

    That a class is rare is no evidence against it.
    """
    rows = corpus.labelled
    copied = [identity(corpus.texts[row]) for row in corpus.first_copies[rows]]
    _, first, texts = np.unique(copied, return_index=True, return_inverse=True)
    labels = corpus.labels[rows]
    places = np.arange(len(rows))
    votes = np.zeros((len(first), len(corpus.classes)), np.int64)
    np.add.at(votes, (texts, labels), 1)
    logits = _even_logits(vectors[rows[first]], votes)[texts]
    sizes = np.bincount(votes.argmax(axis=1), minlength=len(corpus.classes))
    log_sizes = np.log(np.maximum(sizes, 1))
    logits += _RARER_HANDICAP * np.minimum(log_sizes - log_sizes[labels, None], 0)
    own = logits[places, labels]
    logits[places, labels] = -np.inf
    rivals = logits.argmax(axis=1)
    doubt = expit(logits.max(axis=1) - own).round(4).clip(max=_MOST_DOUBT)
    doubt[sizes[labels] == 1] = 0.5  # without it there is no such class, so nothing speaks for it or against it
    # Whatever the model says, a label that has no majority among a text's copies needs a look.
    others = np.where(np.arange(votes.shape[1]) == labels[:, None], 0, votes[texts])
    outvoted = others.max(axis=1) >= votes[texts, labels]
    rivals[outvoted] = others.argmax(axis=1)[outvoted]
    doubt[outvoted] = 1
    conflicts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for place in np.flatnonzero(others.any(axis=1)):
        conflicts[corpus.texts[rows[first[texts[place]]]]][corpus.classes[labels[place]]] += 1
    order = np.lexsort((texts, -doubt))
    likelier = [corpus.classes[rivals[place]] if doubt[place] > 0.5 else None for place in order]
    return Doubts(rows[order], doubt[order], likelier, {text: dict(counts) for text, counts in conflicts.items()})


def _even_logits(vectors: Vectors, votes: NDArray[np.int64]) -> NDArray[np.float64]:
    """Each text's leave-one-out logits, as if all classes were equally common. [texts, classes]"""
    labels = votes.argmax(axis=1)
    marks = votes == votes.max(axis=1, keepdims=True)
    scores = regress(vectors, marks, LOCALITY, np.bincount(labels)[labels] ** -0.5, debias=True).left_out
    even = _standardised(scores, labels, np.ones(len(labels)))
    # A few stray labels of a common class can be half of a rare one, and must not set what is usual for it.
    for _ in range(_ROUNDS):
        even = _standardised(scores, labels, np.where(even.argmax(axis=1) == labels, 1, _TRUST_IN_DOUBTED))
    compressed = compress(even)
    return ridge_sharpness(compressed, labels) * compressed


def _standardised(scores: NDArray[np.float32], labels: Labels, trust: NDArray[np.float64]) -> NDArray[np.float64]:
    """With the same mean and spread in each column, or the scores of common classes would outshout a rare one's."""
    weights = trust / np.bincount(labels, trust)[labels]
    centred = scores - class_centres(scores, labels, weights)
    spreads = np.sqrt(np.average(centred**2, axis=0, weights=weights)).clip(min=1e-6)
    return np.asarray(centred * spreads.mean() / spreads)
