"""`fit`: a search's first stage, in this process. It learns from every label, and leaves each out in turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus, identity
from graphs.data.reading.labels import check_classes
from graphs.support import InputError, say
from model.blending import FEWEST_TO_CHOOSE
from model.members import Member, TrainedModel
from model.metrics import Probabilities, class_counts, class_scores, decide, decide_like
from model.task import Fit, Labelled, Rows, Split, Task, sample_rows
from tuner.classifying.classifier import Classifier
from tuner.experiment.dataset import Dataset
from tuner.selection.assembling import assemble, score_on_test, scores
from tuner.selection.blending import choose_blend

__all__ = ["METRIC_DEFAULTS", "fit_classifier"]

# Macro-F1 counts each class alike, so a rare one needs less evidence. Beyond this, false alarms cost more than is won.
METRIC_DEFAULTS = {"macro_f1": {"balance": 0.75}}
_FEWEST_TO_SMOOTH = 20  # texts per class; in a smaller corpus, only many labels can show that smoothing does no harm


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
    judged = (marks & (examples > 1)).any(axis=1) | ~marks.any(axis=1)
    if len(set(texts[judged])) < FEWEST_TO_CHOOSE and len(corpus.texts) < _FEWEST_TO_SMOOTH * len(corpus.classes):
        candidates = [each for each in candidates if not getattr(each.settings, "text_smoothing", 0)] or candidates
    if not judged.all():
        say(f"{(~judged).sum():,} class(es) have a single example, which the estimate counts as a mistake.")

    train = Labelled(rows, corpus.targets(rows), None if corpus.weights is None else corpus.weights[rows])
    builder = dataset.builder(corpus)
    tasks = [Task(builder.build(each.settings), len(corpus.classes), train) for each in candidates]
    sample = sample_rows(len(rows), len(corpus.classes))
    fits = [_held_out(each, task, sample) for each, task in zip(candidates, tasks, strict=True)]
    scored = train.take(sample)
    texts, judged = texts[sample], judged[sample]
    held_out = [fit.cross_fitted for fit in fits]
    blend = choose_blend(candidates, held_out, scored.labels, texts, metric, judged, cautious=True)
    chosen = [replace(tasks[at], steps=fits[at].steps) for at in blend.places]
    trained = TrainedModel(blend.model, chosen, [fits[at].weights for at in blend.places])
    classifier = assemble(trained, dataset, corpus, labelled, held_out=[])  # the blend is calibrated already
    return classifier, {
        "dataset": corpus.name,
        "texts": len(corpus.texts),
        "labelled": len(labelled),
        "classes": classifier.manifest.classes,
        "members": classifier.manifest.params["members"],
        "class_names": dataset.class_names,
        "estimate": scores(blend.held_out, scored.labels, texts, left_out=True) if judged.any() else None,
        "metric": metric,
        "recall": _recall(blend.held_out, scored, corpus.classes) if judged.any() else None,
        "baseline": _baseline(train, marks.sum(axis=0), corpus.classes) if judged.any() else None,
        "test": {"rows": len(test), **score_on_test(trained, corpus, test)} if len(test) else None,
    }


def _held_out(member: Member, task: Task, sample: Rows) -> Fit:
    """What it learns from all labels, with its left-out probabilities for the `sample` of them."""
    if task.train.weights is not None and not member.family.takes_weights:
        raise InputError(f"The family {member.family.name!r} takes no weights. Leave it out, or sample_weight.")
    split = Split(0, task.train, validation=task.train, second_fold=np.zeros(len(task.train), bool))
    fit = next(member.held_out(task, [split]))
    return replace(fit, cross_fitted=fit.cross_fitted[sample])


def _recall(held_out: Probabilities, train: Labelled, classes: Sequence[str]) -> dict[str, float | None]:
    """The share of each class's texts that got it while they were left out; None for a class with only a name."""
    right, true, _ = class_counts(train.labels, decide_like(held_out, train.labels), len(classes)).tolist()
    return {label: right[at] / true[at] if true[at] else None for at, label in enumerate(classes)}


def _baseline(train: Labelled, counts: NDArray[np.int64], classes: Sequence[str]) -> dict[str, Any]:
    """The scores of giving every text the commonest label."""
    always = decide(np.tile(np.arange(len(classes)) == counts.argmax(), (len(train), 1)), train.multi_label)
    return {"label": classes[int(counts.argmax())], **class_scores(train.labels, always, len(classes))}
