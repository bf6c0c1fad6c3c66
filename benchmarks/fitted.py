"""`fit` on some of a corpus's labels, for measurements that repeat it many times."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphs.algebra.vectors import Vectors
from graphs.data.corpus import UNLABELLED, Corpus
from graphs.views.artifacts import Artifacts
from model.metrics import Labels
from model.task import Rows, Task
from model.trained import TrainedModel
from tuner.api import fitting
from tuner.classifying.classifier import Classifier
from tuner.experiment.dataset import Dataset
from tuner.options import Fit

__all__ = ["corpus_classes", "fit_on", "per_class", "text_vectors", "with_labels"]

_OPTIONS = Fit(class_names=False)


def per_class(corpus: Corpus, count: int, rng: np.random.Generator) -> Rows:
    """So many random rows of each class."""
    classes = range(len(corpus.classes))
    return np.concatenate([rng.permutation(np.flatnonzero(corpus.labels == label))[:count] for label in classes])


def with_labels(corpus: Corpus, rows: Rows) -> Corpus:
    """The corpus with the labels of these rows alone."""
    known, places = np.unique(corpus.labels[rows], return_inverse=True)
    labels = np.full(len(corpus.texts), UNLABELLED)
    labels[rows] = places
    return replace(corpus, labels=labels, classes=[corpus.classes[label] for label in known], notices=())


def fit_on(corpus: Corpus, rows: Rows) -> tuple[Classifier, dict[str, Any]]:
    """The classifier, and the JSON of `fit` without class names."""
    return fitting.fit_corpus(_OPTIONS, Dataset(source=""), with_labels(corpus, rows))


def text_vectors(corpus: Corpus) -> Vectors:
    """What `suggest` and `audit` compare texts by."""
    return fitting._text_vectors(corpus, fitting._candidates(_OPTIONS, corpus))


def corpus_classes(classifier: Classifier, corpus: Corpus, rows: Rows) -> Labels:
    """Its answers for texts of its own corpus, which need no encoding."""
    tasks = []
    for member in classifier.manifest.members:
        views = {name: classifier.views[key] for name, key in member.views.items()}
        tasks.append(Task(Artifacts(classifier.manifest.texts, False, views), len(classifier.classes_)))
    found = TrainedModel(classifier.model, tasks, classifier.weights, classifier.head).predict(rows).argmax(axis=1)
    return np.asarray(np.array([corpus.classes.index(label) for label in classifier.classes_])[found])
