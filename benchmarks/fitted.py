"""`fit` on some of a corpus's labels, for measurements that repeat it many times."""

from dataclasses import replace
from typing import Any

import numpy as np
from tuner.classifying.fitting import fit_blend
from tuner.experiment.groundwork import Groundwork
from tuner.experiment.members import members_of
from tuner.fit_options import FitOptions

from graphs.data.corpus import UNLABELLED, Corpus
from model.blending import mix
from model.metrics import Labels
from model.task import Rows, Task
from tuner.classifying.folder import Trained

__all__ = ["corpus_classes", "fit_on", "per_class", "with_labels"]


def per_class(corpus: Corpus, count: int, rng: np.random.Generator) -> Rows:
    """So many random rows of each class."""
    classes = range(len(corpus.classes))
    return np.concatenate([rng.permutation(np.flatnonzero(corpus.labels == label))[:count] for label in classes])


def with_labels(corpus: Corpus, rows: Rows) -> Groundwork:
    """The corpus with the labels of these rows alone, and without class names."""
    known, places = np.unique(corpus.labels[rows], return_inverse=True)
    labels = np.full(len(corpus.texts), UNLABELLED)
    labels[rows] = places
    own = replace(corpus, labels=labels, classes=[corpus.classes[label] for label in known], notices=())
    return FitOptions(class_names=False).groundwork(own)


def fit_on(corpus: Corpus, rows: Rows) -> tuple[Trained, dict[str, Any]]:
    """The classifier, and the JSON of `fit`."""
    return fit_blend(with_labels(corpus, rows))


def corpus_classes(trained: Trained, corpus: Corpus, rows: Rows) -> Labels:
    """Its answers for texts of its own corpus, which need no encoding."""
    whole, answers = trained.manifest, []
    for part in trained.members:
        (member,) = members_of(part.manifest.model, part.manifest.params)
        task = Task(part.artifacts, len(whole.classes))
        answers.append(member.family.predict(task, member.settings, part.weights, rows))
    found = mix(answers, [part["weight"] for part in whole.params["members"]], 1).argmax(axis=1)
    return np.asarray(np.array([corpus.classes.index(label) for label in whole.classes])[found])
