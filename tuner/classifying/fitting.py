"""`fit`: the blend of the closed-form members, from every label, with an estimate from leaving each one out."""

from dataclasses import replace
from typing import Any

import numpy as np

from graphs.data.corpus import identity
from graphs.data.reading.labels import check_classes
from graphs.support import InputError, say
from model.blending import Weighting, choose_weights, cross_fit, mix, yes_or_no
from model.intervals import Answers, estimate
from model.metrics import TEST_METRICS, Labels, Probabilities
from model.task import Labelled, Task
from tuner.classifying.answering import chosen
from tuner.classifying.assembling import assemble, describe
from tuner.classifying.calibration import fit_temperature
from tuner.classifying.folder import Trained
from tuner.experiment.groundwork import Groundwork

__all__ = ["fit_blend"]

_FEWEST_TO_WEIGH = 10  # with fewer texts to judge by, the members count alike
_FEWEST_TO_SMOOTH = 20  # texts per class; in a smaller corpus, only labels can show that smoothing does no harm
# Left-out texts are judged by each other's labels, so their mistakes come together. From draws of public sets.
_WORTH_LEFT_OUT = 0.6


def fit_blend(work: Groundwork) -> tuple[Trained, dict[str, Any]]:
    """The classifier, and the JSON of `fit`."""
    corpus, several = work.corpus, bool(work.separator)
    check_classes(corpus.classes, work.dataset.source or "The data")
    rows = corpus.distinct(np.array([row for row in work.labelled if corpus.texts[row]], np.int64))
    marks = corpus.marks(rows)
    examples = marks.sum(axis=0) + [label in work.dataset.class_names for label in corpus.classes]
    if not examples.all():
        raise InputError(
            f"The class {corpus.classes[examples.argmin()]!r} has only empty texts. Give it a text or a name."
        )
    texts = np.unique([identity(corpus.texts[row]) for row in rows], return_inverse=True)[1]
    # A class's only example cannot be told from the others, so it says nothing about the members.
    fair = (marks & (examples > 1)).any(axis=1)
    if len(set(texts[fair])) < _FEWEST_TO_WEIGH and len(corpus.texts) < _FEWEST_TO_SMOOTH * len(corpus.classes):
        plain = [each for each in work.candidates if not getattr(each.settings, "text_smoothing", 0)]
        work = replace(work, candidates=plain or work.candidates)
    train = Labelled(rows, marks if several else corpus.labels[rows])
    tasks = [Task(work.builder.build(each.settings), len(corpus.classes), train) for each in work.candidates]
    fits = [each.family.fit_all(task, each.settings) for each, task in zip(work.candidates, tasks, strict=True)]
    weighting, left_out, temperature = _weigh(np.array([fit.cross_fitted for fit in fits]), train.labels, texts, fair)
    if len(rows) and not fair.all():
        say(f"{(~fair).sum():,} class(es) have a single example, which the estimate counts as a mistake.")

    members = [
        replace(work.candidates[at], weight=round(w, 4))
        for at, w in zip(weighting.members, weighting.weights, strict=True)
    ]
    fitted = [(member, tasks[at], fits[at].weights) for member, at in zip(members, weighting.members, strict=True)]
    whole = describe(corpus, work.dataset, work.labelled, temperature).model_copy(update={"separator": work.separator})
    trained, scores = assemble(whole, fitted, round(weighting.sharpness, 4), corpus, work.labelled), None
    if fair.any():
        answers = Answers(texts, train.labels, chosen(left_out) if several else left_out.argmax(axis=1))
        found = estimate([answers], len(texts), len(corpus.classes))
        scores = {
            metric: found[metric].discounted(_WORTH_LEFT_OUT).alone() for metric in (found if several else TEST_METRICS)
        }
    return trained, {
        "dataset": corpus.name,
        "texts": len(corpus.texts),
        "labelled": len(work.labelled),
        "classes": whole.classes,
        "members": [
            part | {"params": each.manifest.params}
            for part, each in zip(trained.manifest.params["members"], trained.members, strict=True)
        ],
        "class_names": work.dataset.class_names,
        "estimate": scores,
    }


def _weigh(found: Probabilities, labels: Any, texts: Labels, fair: Any) -> tuple[Weighting, Probabilities, float]:
    """From [members, rows, classes]: the weights, the blend's cross-fitted probabilities, and their temperature."""
    shape = found.shape[1:]
    if several := labels.ndim == 2:
        found, labels = np.array([yes_or_no(each) for each in found]), labels.ravel().astype(np.int64)
        texts, fair = np.repeat(texts, shape[1]), np.repeat(fair, shape[1])
    weighting, temperature = Weighting(list(range(len(found))), [1 / len(found)] * len(found), 1.0), 1.0
    if can_weigh := len(np.unique(texts[fair])) >= _FEWEST_TO_WEIGH:
        evidence = found[:, fair].astype(np.float32), labels[fair], texts[fair]
        weighting = choose_weights(*evidence)
    blended = mix(list(found[weighting.members]), weighting.weights, weighting.sharpness)
    if can_weigh:
        blended[fair] = cross_fit(*evidence)
        temperature = fit_temperature([blended[fair].astype(np.float32)], [labels[fair]])
    return weighting, blended[:, 1].reshape(shape) if several else blended, temperature
