"""`fit`: a search's first stage, in this process. It learns from every label, and leaves each out in turn."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from graphs.data.corpus import Corpus
from graphs.data.reading.labels import check_classes
from graphs.support import InputError, say
from graphs.views.builder import ArtifactBuilder
from model.metrics import Labels, Probabilities, class_counts, class_scores, decide, decide_like
from model.task import Labelled, Task, sample_rows
from model.trained import TrainedModel
from tuner.classifying.classifier import Classifier
from tuner.experiment.dataset import Dataset
from tuner.selection.assembling import assemble, score_on_test, scores
from tuner.selection.blending import Evidence, choose_blend
from tuner.selection.candidates import FirstStage
from tuner.selection.probing import Probed, probe

__all__ = ["METRIC_DEFAULTS", "fit_blend", "fit_classifier"]

# Macro-F1 counts each class alike, so a rare one needs less evidence. Beyond this, false alarms cost more than is won.
METRIC_DEFAULTS = {"macro_f1": {"balance": 0.75}}


def fit_classifier(
    dataset: Dataset, corpus: Corpus, candidates: FirstStage, metric: str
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
    if single := (marks.any(axis=1) & ~(marks & (examples > 1)).any(axis=1)).sum():
        say(f"{single:,} class(es) have a single example, which the estimate counts as a mistake.")

    train = Labelled(rows, corpus.targets(rows), None if corpus.weights is None else corpus.weights[rows])
    builder = dataset.builder(corpus)
    probed = probe(candidates.probes, candidates.members, corpus, builder.corpus, train, metric)
    trained, held_out, evidence = fit_blend(candidates, probed, corpus, builder, train, metric)
    has_estimate = evidence.judged.any()
    classifier = assemble(trained, dataset, corpus, labelled, held_out=[])  # the blend is calibrated already
    return classifier, {
        "dataset": corpus.name,
        "texts": len(corpus.texts),
        "labelled": len(labelled),
        "classes": classifier.manifest.classes,
        "members": classifier.manifest.params["members"],
        "learnt_unlabelled": bool(trained.head),
        "class_names": dataset.class_names,
        "estimate": scores(held_out, evidence.labels, evidence.texts, left_out=True) if has_estimate else None,
        "metric": metric,
        "recall": _recall(held_out, evidence.labels, corpus.classes) if has_estimate else None,
        "baseline": _baseline(train, marks.sum(axis=0), corpus.classes) if has_estimate else None,
        "test": {"rows": len(test), **score_on_test(trained, corpus, test)} if len(test) else None,
    }


def fit_blend(
    candidates: FirstStage, probed: Probed, corpus: Corpus, builder: ArtifactBuilder, train: Labelled, metric: str
) -> tuple[TrainedModel, Probabilities, Evidence]:
    """The blend that has learnt from `train`, and its held-out probabilities for the labels of the evidence.

    Those are from before it learns from the unlabelled texts, whose answers every label has had a part in.
    """
    evidence = Evidence.of(corpus, train, builder.corpus.class_names, metric)
    members = [*(list(filter(evidence.allows, candidates.members)) or candidates.members), *probed.kept]
    built = builder.build_all([each.settings for each in members])
    tasks = [Task(artifacts, len(corpus.classes), train) for artifacts in built]

    scored = sample_rows(len(train), len(corpus.classes))
    ruled_out = probed.held_out
    if len(probed.places) < len(train):  # there are enough labels to leave aside those that chose the probes
        scored = np.setdiff1d(scored, probed.places) if probed.kept else scored
        ruled_out = {}
    fits = []
    for member, task in zip(members, tasks, strict=True):
        fit = member.left_out(task)
        fits.append(replace(fit, cross_fitted=fit.cross_fitted[scored]))
    evidence = evidence.take(scored)
    blend = choose_blend(
        [*members, *ruled_out],
        [*(fit.cross_fitted for fit in fits), *(each[scored] for each in ruled_out.values())],
        evidence,
        at_hand=len(members),
        learn_unlabelled=candidates.learn_unlabelled,
    )
    chosen = [replace(tasks[at], steps=fits[at].steps) for at in blend.places]
    trained = TrainedModel(blend.model, chosen, [fits[at].weights for at in blend.places])
    return trained.self_trained(), blend.held_out, evidence


def _recall(held_out: Probabilities, labels: Labels, classes: Sequence[str]) -> dict[str, float | None]:
    """The share of each class's texts that got it while they were left out; None for a class with only a name."""
    right, true, _ = class_counts(labels, decide_like(held_out, labels), len(classes)).tolist()
    return {label: right[at] / true[at] if true[at] else None for at, label in enumerate(classes)}


def _baseline(train: Labelled, counts: NDArray[np.int64], classes: Sequence[str]) -> dict[str, Any]:
    """The scores of giving every text the commonest label."""
    always = decide(np.tile(np.arange(len(classes)) == counts.argmax(), (len(train), 1)), train.multi_label)
    return {"label": classes[int(counts.argmax())], **class_scores(train.labels, always, len(classes))}
