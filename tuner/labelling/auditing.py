"""`audit`: the labels that the other texts speak against."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import Corpus, identity
from model.novelty import plain_ridge
from model.task import Rows

__all__ = ["Doubts", "doubt_labels"]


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
    """By how far a label's score lies behind the best other one, in a fit without that text and its copies."""
    rows = corpus.labelled
    copied = [identity(corpus.texts[row]) for row in corpus.first_copies[rows]]
    _, first, texts = np.unique(copied, return_index=True, return_inverse=True)
    labels = corpus.labels[rows]
    places = np.arange(len(rows))
    votes = np.zeros((len(first), len(corpus.classes)), np.int64)
    np.add.at(votes, (texts, labels), 1)
    scores = plain_ridge(vectors[rows[first]], votes == votes.max(axis=1, keepdims=True)).left_out[texts]
    own = scores[places, labels].astype(np.float64)
    scores[places, labels] = -np.inf
    rivals = scores.argmax(axis=1)
    doubt = ((1 + np.tanh(scores.max(axis=1) - own)) / 2).round(4)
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
