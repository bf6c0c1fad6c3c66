"""`fit --curve`: fit again on a half, a quarter and an eighth of the labels, and score each fit on the rest."""

import io
from collections.abc import Callable, Mapping
from contextlib import redirect_stderr
from dataclasses import replace
from typing import Any

import numpy as np

from graphs.data.corpus import UNLABELLED, Corpus, text_digests
from graphs.support import stage
from model.task import Rows
from tuner.selection.forecast import Point

__all__ = ["learning_curve"]

_PARTS = (2, 4, 8)
_DRAWS = 2
_LEAST_GROWTH = 1.4  # from one point to the next; a class keeps a label, so small shares may not be that small

Fit = Callable[[Corpus], Mapping[str, Any]]


def learning_curve(corpus: Corpus, fit: Fit, summary: Mapping[str, Any]) -> list[Point]:
    """The points by their labels. `fit` gives the JSON of that command, and `summary` is that for all labels."""
    train, _ = corpus.train_and_test()
    rows = _dealt(corpus, corpus.distinct(np.array([row for row in train if corpus.texts[row]], np.int64)))
    accuracy = summary["estimate"]["accuracy"]
    points = [Point(len(rows), accuracy["mean"], tuple(accuracy["ci95"]))]
    # A class's only example is never tested. The estimate with all labels counts it as a mistake, and so does this.
    marks = corpus.marks(rows)
    examples = marks.sum(axis=0) + [label in summary["class_names"] for label in corpus.classes]
    testable = 1 - marks[:, examples == 1].any(axis=1).mean()
    with stage("Fitting on fewer labels", len(_PARTS)) as advance:
        for parts in _PARTS:
            draws = [_with_every_class(corpus, rows[draw::parts], rows) for draw in range(_DRAWS)]
            tests = [rows[~np.isin(corpus.first_copies[rows], corpus.first_copies[kept])] for kept in draws]
            labels = round(np.mean(list(map(len, draws))))
            if labels * _LEAST_GROWTH <= points[-1].labels and all(map(len, tests)):
                scores = [_score(corpus, kept, tested, fit) for kept, tested in zip(draws, tests, strict=True)]
                points.append(_mean_of(labels, testable * np.array(scores)))
            advance(1)
    return points[::-1]


def _dealt(corpus: Corpus, rows: Rows) -> Rows:
    """By class, so that every so many rows hold each class's share. Within it, the order of the file has no say."""
    return np.asarray(rows[np.lexsort((text_digests(corpus.texts[row] for row in rows), corpus.labels[rows]))])


def _with_every_class(corpus: Corpus, kept: Rows, rows: Rows) -> Rows:
    marks = corpus.marks(rows)
    lacking = marks.any(axis=0) & ~corpus.marks(kept).any(axis=0)
    return np.union1d(kept, rows[marks.argmax(axis=0)[lacking]])


def _score(corpus: Corpus, kept: Rows, tested: Rows, fit: Fit) -> list[float]:
    """The accuracy on the `tested` rows and the ends of its interval, for a fit on those that are `kept`."""
    rows = np.arange(len(corpus.texts))
    labels = np.where(np.isin(rows, [*kept, *tested]), corpus.labels, UNLABELLED)
    # The texts stay the same, and so their views come from the cache.
    part = replace(corpus, labels=labels, held_out=np.isin(rows, tested), known_copies=corpus.first_copies)
    with redirect_stderr(io.StringIO()):  # its notices are not about the user's data
        accuracy = fit(part)["test"]["accuracy"]
    return [accuracy["mean"], *accuracy["ci95"]]


def _mean_of(labels: int, scores: Any) -> Point:
    """The interval is that of one fit on these texts, widened by how the draws differ. `scores` is [draws, 3]."""
    mean, low, high = scores.mean(axis=0).tolist()
    by_draws = float(scores[:, 0].std(ddof=1))
    below, above = np.hypot([mean - low, high - mean], by_draws).tolist()
    return Point(labels, mean, (max(mean - below, 0.0), min(mean + above, 1.0)))
