"""Forecast from some labels, then add as many again and see what accuracy they give."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.awkward.drawing import read_set
from benchmarks.fitted import corpus_classes, with_labels
from graphs.data.corpus import Corpus
from graphs.data.reading.corpora import read_corpus
from model.task import Rows
from tuner.api.fitting import fit_corpus
from tuner.experiment.dataset import Dataset
from tuner.options import Fit

__all__ = ["draws", "measure"]

_LABELS = {"trec": (30, 80, 240), "emotion": (24, 80, 240), "banking77": (154, 308), "clinc150": (300, 450)}
_POOL = 1400
_SCORED = 600
_DRAWS = 24


def measure(folder: Path, encoder: str) -> Iterator[str]:
    """Labels come from other training rows than those that chose the constants, and scores from test rows."""
    for name, sizes in _LABELS.items():
        public = read_set(folder / f"{name}.csv")
        rows = pd.concat([public.train.iloc[-_POOL:], public.test.head(_SCORED)])
        results = list(draws(read_corpus(rows), sizes, encoder, _DRAWS))
        forecasts = [summary["curve"][-1] for summary, _ in results]
        low, high = np.array([point["ci95"] for point in forecasts]).T
        true = np.array([accuracy for _, accuracy in results])
        error = np.abs([point["mean"] for point in forecasts] - true).mean()
        held = int(((low <= true) & (true <= high)).sum())
        width = (high - low).mean()
        yield f"{name}: held in {held} of {len(true)}; {100 * width:.1f} points wide; {100 * error:.1f} points off"


def draws(corpus: Corpus, sizes: tuple[int, ...], encoder: str, count: int) -> Iterator[tuple[dict[str, Any], float]]:
    """Each draw's JSON of `fit`, and the accuracy at twice its labels on the rows after the pool."""
    corpus = corpus.without_copies()
    rows = np.arange(len(corpus.texts))
    corpus = replace(corpus, known_copies=rows)  # no fit may drop a row, or the others would move
    pool, scored = rows[:-_SCORED], rows[-_SCORED:]
    for draw in range(count):
        labels = sizes[draw // 2 % len(sizes)]
        order = _order(corpus, pool, np.random.default_rng([1, draw]), by_class=draw % 2 == 0)
        few, more = (with_labels(corpus, order[:size]) for size in (labels, 2 * labels))
        names = None if draw // (2 * len(sizes)) % 2 else False
        _, summary = fit_corpus(Fit(encoder=encoder, class_names=names, curve=True), Dataset(source=""), few)
        classifier, _ = fit_corpus(Fit(encoder=encoder, class_names=names), Dataset(source=""), more)
        yield summary, float((corpus_classes(classifier, corpus, scored) == corpus.labels[scored]).mean())


def _order(corpus: Corpus, pool: Rows, rng: np.random.Generator, by_class: bool) -> Rows:
    """The pool as it is labelled: at random, or going round the classes."""
    rows = rng.permutation(pool)
    rounds = pd.Series(rows).groupby(corpus.labels[rows]).cumcount().to_numpy()
    return rows[np.argsort(rounds, kind="stable")] if by_class else rows
