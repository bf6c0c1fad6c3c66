"""The command that makes a small, quick copy of a classifier."""

import math
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic
from typing import Any

from tokenizers import Tokenizer

from graphs.data.corpus import Corpus
from graphs.data.datasets import is_built_in, load_dataset
from graphs.data.reading.hints import Hints
from graphs.support import InputError, say, user_file
from graphs.support.access import PRIVATE, access_scope, deny, limit_access
from graphs.support.process import allowing_gpu
from tuner.api.inputs import dataset_of, existing_files
from tuner.api.placement import compute_of, on_cluster, workspace_of
from tuner.classifying.folder import load_classifier
from tuner.classifying.manifest import MANIFEST, Manifest, check_classifier_folder, file_marks, read_manifest
from tuner.classifying.predicting import remembered
from tuner.classifying.student_folder import References, save_student
from tuner.distilling.choosing import Measured, choose, front, measured_students
from tuner.distilling.plan import DistillationPlan, distilling
from tuner.distilling.transfer_set import distinct_texts
from tuner.options import Distill, StrPath, Tables, file_or_stream
from tuner.reporting.figures import check_plot_format
from tuner.reporting.front_plot import plot_front
from tuner.serving.network import Outputs
from tuner.store.distillations import Distillation
from tuner.store.outputs import guard_outputs
from tuner.store.workspace import Workspace, check_name, name_for

_MOST_TRIALS = 1000


@access_scope()
def distill(classifier: StrPath, dataset: Any, **options: Any) -> dict[str, Any]:
    """Train students on a classifier's answers, and `save` one of them as a folder that stands alone."""
    started = monotonic()
    given = Distill(classifier=classifier, dataset=dataset, **options)
    folder = file_or_stream(given.save)
    plot = file_or_stream(given.plot)
    workspace = workspace_of(given)
    compute = compute_of(given)
    teacher_folder = user_file(Path(given.classifier), "classifier")
    manifest = read_manifest(teacher_folder)
    files = existing_files(given.dataset, *given.unlabelled, *given.labels)
    _check(given, teacher_folder, files, workspace)
    corpus = _read(given, manifest)
    # A student is made of the teacher's knowledge as well as of the texts.
    limit_access([teacher_folder / MANIFEST, *files], [workspace.workdir, file_or_stream(given.storage), folder, plot])
    if not isinstance(given.dataset, str):
        deny(PRIVATE)  # nothing tells who may read a DataFrame's texts

    with allowing_gpu(compute.gpus_per_trial != 0):
        teacher = load_classifier(teacher_folder)
        plan = DistillationPlan(
            name=check_name(given.name or name_for(corpus.name)),
            dataset=dataset_of(given, given.dataset),
            corpus=corpus,
            teacher=teacher,
            texts=distinct_texts(_texts_to_teach_on(corpus), teacher),
            trials=given.trials,
            in_driver=not (given.trials or compute.address),
        )
        # A cluster only trains. The choice is made by this machine's times.
        if not on_cluster(replace(given, max_ms=None), plan, [teacher_folder]):
            with distilling(plan, workspace, compute):
                pass
    record = Distillation(workspace.workdir / plan.record)
    students = measured_students(record, plan.texts)
    chosen = choose(students, given.max_ms)
    summary = _summary(plan, students, chosen, given.max_ms)
    figure = plot or record.folder / "front.png"
    plot_front(summary, figure, set_aside=not plot)
    if folder:
        _save(folder, plan, record, chosen, files)
        _log(folder, record, workspace)
    return summary | {"plot": str(figure), "classifier": folder and str(folder), "seconds": monotonic() - started}


def _check(given: Distill, teacher_folder: Path, files: list[Path], workspace: Workspace) -> None:
    if not 0 <= given.trials <= _MOST_TRIALS:
        raise InputError(f"--trials cannot be {given.trials}: it should lie between 0 and {_MOST_TRIALS}.")
    if given.max_ms is not None and not 0 < given.max_ms < math.inf:
        raise InputError(f"--max-ms cannot be {given.max_ms:g}: it should be a number of milliseconds above 0.")
    if given.cluster and not isinstance(given.dataset, str):
        raise InputError("A DataFrame cannot be sent to a `ray up` cluster for distilling. Save it as a file.")
    plot = file_or_stream(given.plot)
    if plot:
        check_plot_format(plot)
        guard_outputs([plot], files, workspace.workdir)
    if folder := file_or_stream(given.save):
        if folder.resolve().is_relative_to(teacher_folder.resolve()):
            raise InputError(f"--save {folder} would change the teacher's own folder. Name a new one.")
        check_classifier_folder(folder, [teacher_folder, workspace.workdir, *files, *filter(None, [plot])])


def _read(given: Distill, manifest: Manifest) -> Corpus:
    """A file's texts are taken from the columns that the teacher has learnt from."""
    hints = Hints(**given.given(Tables))
    if not (isinstance(given.dataset, str) and is_built_in(given.dataset)):
        hints = remembered(replace(hints, multi_label=hints.multi_label or manifest.separator), manifest)
        if not hints.label_column:
            hints = replace(hints, label_column=manifest.label_column, label_or_usual=True)
    corpus = load_dataset(given.dataset, hints, given.unlabelled, given.labels, needs_classes=False)
    for sheet in corpus.sheets:
        say(sheet.account)
    return corpus


def _texts_to_teach_on(corpus: Corpus) -> list[str]:
    """Not those that are marked as test, so that `evaluate` can score the student on them."""
    if corpus.held_out is None:
        return corpus.texts
    return [text for text, is_test in zip(corpus.texts, corpus.held_out, strict=True) if not is_test]


def _summary(
    plan: DistillationPlan, students: list[Measured], chosen: Measured, max_ms: float | None
) -> dict[str, Any]:
    best = front(students)
    rows = [asdict(each) | {"keeps_quality": each.keeps_quality, "on_front": each in best} for each in students]
    notices = []
    if not chosen.can_be_judged:
        notices.append(
            f"Only {chosen.held_out} texts could be held out, too few to show that a student keeps the teacher's "
            "quality. So the most faithful was chosen. More texts, given with --unlabelled FILE, need no labels."
        )
    elif not chosen.keeps_quality:
        within = "" if max_ms is None else f" that answers within {max_ms:g} ms"
        notices.append(
            f"No student{within} keeps the teacher's quality, so the most faithful was chosen. Check it with "
            "`shorttune evaluate --against`. More texts, given with --unlabelled FILE, or --trials N may help."
        )
    about = {"dataset": plan.corpus.name, "record": plan.record, "texts": len(plan.texts), "max_ms": max_ms}
    return about | {"students": rows, "chosen": chosen.name, "notices": notices}


def _save(folder: Path, plan: DistillationPlan, record: Distillation, chosen: Measured, files: list[Path]) -> None:
    exported = record.exported(chosen.name)
    outputs = Outputs(exported.logits, exported.novelty, exported.known)
    save_student(
        folder,
        model=exported.model.tobytes(),
        tokenizer=Tokenizer.from_buffer(exported.tokenizer.tobytes()),
        teacher=plan.teacher,
        student=asdict(chosen),
        references=References(outputs, exported.teacher_novelty) if len(exported.teacher_novelty) else None,
        texts=plan.texts,
        origin={"dataset": plan.corpus.name, "files": [mark for file in files for mark in file_marks(file)]},
    )


def _log(folder: Path, record: Distillation, workspace: Workspace) -> None:
    from tuner.classifying.pyfunc import log_classifier
    from tuner.store.tracking.client import despite_outage, quietly
    from tuner.store.tracking.tracker import Tracker

    with despite_outage("The student is not in MLflow", "Run this command again to log it."), quietly():
        tracker = Tracker(workspace)
        logged = log_classifier(tracker.client, str(tracker.sync(record.folder, running=False)), folder)
        say(f"In MLflow the student is {workspace.whole_address(logged.artifact_location)}")
