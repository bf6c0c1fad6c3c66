"""Make a classifier of a trained model: calibrate it, keep what predicting needs, and score it on test texts."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from graphs.data.corpus import Corpus, copy_digests
from graphs.support import find_user_file
from graphs.views.artifacts import TEXT
from graphs.views.hiding import without_words
from model.calibration import fit_temperature
from model.intervals import Answers, estimate, estimate_left_out
from model.members import Member, encoder_of
from model.metrics import TEST_METRICS, Labels, Probabilities, decide_like, has_classless
from model.novelty import FEWEST_FOR_NOVELTY, fit_novelty, side_by_side
from model.task import Rows
from model.trained import TrainedModel
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import Manifest, SavedMember, file_marks
from tuner.experiment.dataset import Dataset
from tuner.experiment.provenance import versions

__all__ = ["assemble", "score_on_test", "scores"]


def assemble(
    trained: TrainedModel,
    dataset: Dataset,
    corpus: Corpus,
    rows: Rows,
    held_out: Sequence[tuple[Probabilities, Labels]],
    **origin: Any,
) -> Classifier:
    """The classifier that has learnt from these rows. It is calibrated on each seed's `held_out` probabilities."""
    model = trained.model
    views: dict[str, Any] = {}
    members = []
    for number, (member, task) in enumerate(zip(model.members, trained.tasks, strict=True), 1):
        kept = {name: view for name, view in task.artifacts.views.items() if not view.training_only}
        views |= {
            view.key: without_words(view.for_classifier(len(corpus.texts)), corpus.texts) for view in kept.values()
        }
        keys = {name: view.key for name, view in kept.items()}
        members.append(SavedMember(weights=f"member-{number}.safetensors", views=keys, revision=member.family.revision))

    labelled: dict[str, Any] = {"digests": np.unique(copy_digests([corpus.texts[row] for row in rows]))}
    distinct = corpus.distinct(rows)
    # Whole-text vectors tell novel texts best. Failing those, any view with vectors will do.
    text_views = [member.views[TEXT] for member in members if TEXT in member.views]
    telling = [key for key in text_views if views[key].tells_novelty] or text_views or views
    vectors = {key: views[key].row_vectors(distinct) for key in telling if len(distinct) >= FEWEST_FOR_NOVELTY}
    vectors = {key: views[key].uncentred(each) for key, each in vectors.items() if each.size}
    if vectors:
        labelled |= fit_novelty(side_by_side(list(vectors.values())), _with_none(corpus.marks(distinct)))

    described = [_describe(member) for member in model.members]
    files = [mark for path in dataset.files() if path.is_file() for mark in file_marks(path)]
    origin |= {"steps": sum(task.steps for task in trained.tasks), "files": files, "versions": versions()}
    manifest = Manifest(
        model=model.name,
        params=model.params | {"members": described} if model.sharpness else described[0]["params"],
        members=members,
        classes=dict(zip(corpus.classes, corpus.marks(rows).sum(axis=0).tolist(), strict=True)),
        temperature=fit_temperature(*zip(*held_out, strict=True)) if held_out else 1.0,
        texts=len(corpus.texts),
        text_column=dataset.text_column or _text_column(corpus),
        label_column=dataset.label_column,
        separator=dataset.multi_label or corpus.separator,
        none_applies=has_classless(corpus.targets(rows)),
        novelty_views=list(vectors),
        origin={"dataset": corpus.name, "fingerprint": corpus.fingerprint} | origin,
    )
    return Classifier(manifest, views, trained.weights, labelled, trained.head)


def scores(
    probabilities: Probabilities, labels: Labels, texts: Labels, left_out: bool = False, learnt: Labels | None = None
) -> dict[str, Any]:
    """Each metric's mean and interval, on training texts that were `left_out` in turn, or on others than `learnt`."""
    multi_label = labels.ndim == 2
    answers = Answers(texts, labels, decide_like(probabilities, labels if learnt is None else learnt))
    sizes = int(texts.max()) + 1, probabilities.shape[1]
    estimates = estimate_left_out(answers, *sizes) if left_out else estimate([answers], *sizes)
    return {metric: estimates[metric].alone() for metric in (estimates if multi_label else TEST_METRICS)}


def score_on_test(trained: TrainedModel, corpus: Corpus, rows: Rows) -> dict[str, Any]:
    """`scores` on rows whose labels the model has not seen."""
    learnt = trained.tasks[0].train.labels
    return scores(trained.predict(rows), corpus.targets(rows), corpus.first_copies[rows], learnt=learnt)


def _with_none(marks: Labels) -> Labels:
    """Texts to which no class applies are like a class of their own, and those like them are no strangers."""
    return np.column_stack([marks, ~marks.any(axis=1)]) if has_classless(marks) else marks


def _text_column(corpus: Corpus) -> str | list[str] | None:
    names = corpus.sheets[0].text_names if corpus.sheets else []
    return names if len(names) > 1 else next(iter(names), None)


def _describe(member: Member) -> dict[str, Any]:
    """It names the user's files, but does not tell where they were."""
    files = {name: Path(typed).name for name, typed in member.settings.files().items() if find_user_file(typed)}
    params = member.settings.model_dump() | files
    return {"model": member.family.name, "encoder": encoder_of(params), "weight": member.weight, "params": params}
