"""`suggest`: the texts whose labels would teach most."""

import warnings
from collections.abc import Callable

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import Corpus, returned_identity
from graphs.support import InputError, say
from model.kernel_ridge import scores
from model.novelty import LOCALITY, plain_ridge
from model.task import Rows

__all__ = ["choose_texts"]

_CANDIDATES = 40  # unsure texts for each one that is asked for, up to a third of all
_MOST_CLUSTERED = 20_000


def choose_texts(corpus: Corpus, encode: Callable[[], Vectors], count: int) -> Rows:
    """Typical texts of `count` clusters: of the whole corpus at first, and then of the texts with the least margin.

    The least sure texts alone would be many of a kind.
    """
    labelled = corpus.distinct(corpus.labelled)
    keys = list(map(returned_identity, corpus.texts))
    taken = {"", *(keys[row] for row in labelled)}
    first = {key: row for row, key in reversed(list(enumerate(keys))) if key not in taken}
    rows = np.array(sorted(first.values()), np.int64)
    if not len(rows):
        raise InputError(
            f"{corpus.name} has no text left to label. Add texts with a blank label, or --unlabelled FILE."
        )
    if len(rows) <= count:
        say(f"Only {len(rows):,} distinct texts have no label, so these are all of them.")
        return rows
    vectors = encode()
    marks = corpus.marks(labelled)
    if marks.any(axis=0).sum() > 1:
        best = np.sort(scores(plain_ridge(vectors[labelled], marks).weights, vectors[rows], LOCALITY), axis=1)
        unsure = max(count, min(_CANDIDATES * count, len(rows) // 3, _MOST_CLUSTERED))
        rows = rows[np.argsort(best[:, -1] - best[:, -2], kind="stable")[:unsure]]
    elif len(rows) > max(_MOST_CLUSTERED, count):
        rows = np.random.default_rng(0).choice(rows, max(_MOST_CLUSTERED, count), replace=False)
    return np.asarray(rows[_typical(vectors[rows], count)])


def _typical(vectors: Vectors, count: int) -> list[int]:
    """The row nearest to each centre of k-means, the largest cluster's first."""
    from sklearn.cluster import KMeans

    with warnings.catch_warnings(action="ignore"):  # texts with equal vectors leave clusters empty
        clusters = KMeans(count, n_init=1, max_iter=30, random_state=0).fit(vectors)
    chosen: list[int] = []
    for cluster in np.argsort(-np.bincount(clusters.labels_, minlength=count), kind="stable"):
        nearness = vectors @ clusters.cluster_centers_[cluster]
        nearness[chosen] = -np.inf
        chosen.append(int(nearness.argmax()))
    return chosen
