"""Forecast from some labels, then add as many again and see what accuracy they give."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.fitted import corpus_classes, with_labels
from graphs.data.corpus import Corpus
from graphs.data.reading.corpora import read_corpus
from model.task import Rows
from tuner.api.fitting import fit_corpus
from tuner.experiment.dataset import Dataset
from tuner.options import Fit

__all__ = ["measure"]

_LABELS = {"trec": (30, 80, 240), "emotion": (24, 80, 240), "banking77": (154, 308), "clinc150": (300, 450)}
_SPENT = 2000  # the first rows of the shuffled training set chose the forecast's constants
_SAMPLE = 2000
_SCORED = 500
_DRAWS = 24


def measure(folder: Path, encoder: str) -> Iterator[str]:
    """Scored on texts like the labelled ones, and on the authors' test rows, which may be of another kind."""
    for name, sizes in _LABELS.items():
        rows = pd.read_csv(folder / f"{name}.csv", dtype=str, keep_default_na=False).drop_duplicates("text")
        train, test = (rows[rows["split"] == split].sample(frac=1, random_state=0) for split in ("train", "test"))
        corpus = read_corpus(pd.concat([train.iloc[_SPENT : _SPENT + _SAMPLE], test.head(_SCORED)]))
        forecasts, accuracies = zip(*_draws(corpus, sizes, encoder), strict=True)
        low, high = np.array([point["ci95"] for point in forecasts]).T
        for kind, true in zip(("like texts", "test rows"), np.array(accuracies).T, strict=True):
            held = int(((low <= true) & (true <= high)).sum())
            error = 100 * np.abs([point["mean"] for point in forecasts] - true).mean()
            width = 100 * (high - low).mean()
            yield f"{name}, {kind}: held in {held} of {len(true)}; {width:.1f} points wide; {error:.1f} points off"


def _draws(corpus: Corpus, sizes: tuple[int, ...], encoder: str) -> Iterator[tuple[dict[str, Any], list[float]]]:
    """Each draw's forecast, and the accuracies at twice its labels."""
    corpus = corpus.without_copies()
    train, test = corpus.train_and_test()
    # No fit may drop a row as a copy, or the others would move.
    corpus = replace(corpus, held_out=None, known_copies=np.arange(len(corpus.texts)))
    pool, alike = train[:-_SCORED], train[-_SCORED:]
    for draw in range(_DRAWS):
        labels = sizes[draw // 2 % len(sizes)]
        names = None if draw // (2 * len(sizes)) % 2 else False
        order = _order(corpus, pool, np.random.default_rng(draw), by_class=draw % 2 == 0)
        few, more = (with_labels(corpus, order[:size]) for size in (labels, 2 * labels))
        _, summary = fit_corpus(Fit(encoder=encoder, class_names=names, curve=True), Dataset(source=""), few)
        classifier, _ = fit_corpus(Fit(encoder=encoder, class_names=names), Dataset(source=""), more)
        right = (corpus_classes(classifier, corpus, rows) == corpus.labels[rows] for rows in (alike, test))
        yield summary["curve"][-1], [float(each.mean()) for each in right]


def _order(corpus: Corpus, pool: Rows, rng: np.random.Generator, by_class: bool) -> Rows:
    """The pool as it is labelled: at random, or going round the classes."""
    rows = rng.permutation(pool)
    rounds = pd.Series(rows).groupby(corpus.labels[rows]).cumcount().to_numpy()
    return rows[np.argsort(rounds, kind="stable")] if by_class else rows
