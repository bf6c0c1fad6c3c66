"""`fit`: a search's first stage, in this process. It learns from every label, and leaves each out in turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus, identity
from graphs.data.reading.labels import check_classes
from graphs.support import InputError, say
from model.members import Member, TrainedModel
from model.task import Labelled, Split, Task
from tuner.classifying.classifier import Classifier
from tuner.experiment.dataset import Dataset
from tuner.selection.assembling import assemble, score_on_test, scores
from tuner.selection.blending import FEWEST_TO_WEIGH, choose_blend

__all__ = ["fit_classifier"]

_FEWEST_TO_SMOOTH = 20  # texts per class; in a smaller corpus, only labels can show that smoothing does no harm


def fit_classifier(
    dataset: Dataset, corpus: Corpus, candidates: Sequence[Member], metric: str
) -> tuple[Classifier, dict[str, Any]]:
    """The classifier, and the JSON of `fit`."""
    check_classes(corpus.classes, dataset.source or "The data")
    labelled, test = corpus.train_and_test()
    rows = corpus.distinct(np.array([row for row in labelled if corpus.texts[row]], np.int64))
    marks = corpus.marks(rows)
    examples = marks.sum(axis=0) + [label in dataset.class_names for label in corpus.classes]
    if not examples.all():
        lacking = corpus.classes[examples.argmin()]
        raise InputError(f"The class {lacking!r} has only empty texts or test texts. Give it a text or a name.")
    # Numbered by their content, so that the order of the rows changes no fold.
    texts = np.unique([identity(corpus.texts[row]) for row in corpus.first_copies[rows]], return_inverse=True)[1]
    # A class's only example cannot be told from the others, so it says nothing about the candidates.
    judged = (marks & (examples > 1)).any(axis=1)
    can_judge = len(set(texts[judged])) >= FEWEST_TO_WEIGH
    if not can_judge and len(corpus.texts) < _FEWEST_TO_SMOOTH * len(corpus.classes):
        candidates = [each for each in candidates if not getattr(each.settings, "text_smoothing", 0)] or candidates
    if not judged.all():
        say(f"{(~judged).sum():,} class(es) have a single example, which the estimate counts as a mistake.")

    train = Labelled(rows, corpus.targets(rows))
    split = Split(0, train, validation=train, second_fold=np.zeros(len(rows), bool))
    builder = dataset.builder(corpus)
    tasks = [Task(builder.build(each.settings), len(corpus.classes), train) for each in candidates]
    fits = [next(each.held_out(task, [split])) for each, task in zip(candidates, tasks, strict=True)]
    blend = choose_blend(candidates, [fit.cross_fitted for fit in fits], train.labels, texts, metric, judged)
    chosen = [replace(tasks[at], steps=fits[at].steps) for at in blend.places]
    trained = TrainedModel(blend.model, chosen, [fits[at].weights for at in blend.places])
    held_out = [(blend.held_out[judged], train.labels[judged])] if can_judge else []
    classifier = assemble(trained, dataset, corpus, labelled, held_out)
    return classifier, {
        "dataset": corpus.name,
        "texts": len(corpus.texts),
        "labelled": len(labelled),
        "classes": classifier.manifest.classes,
        "members": classifier.manifest.params["members"],
        "class_names": dataset.class_names,
        "estimate": scores(blend.held_out, train.labels, texts, left_out=True) if judged.any() else None,
        "test": {"rows": len(test), **score_on_test(trained, corpus, test)} if len(test) else None,
    }
