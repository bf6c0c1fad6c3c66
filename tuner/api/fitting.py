"""The commands that take seconds, and need neither Ray nor MLflow."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path
from time import monotonic
from typing import Any

from graphs.algebra.vectors import Vectors
from graphs.data.class_names import with_named_classes
from graphs.data.corpus import Corpus
from graphs.data.writing import check_table_format
from graphs.support import InputError, check_output, say, validated
from graphs.support.access import access_scope
from graphs.support.process import allowing_gpu
from graphs.views.builder import ArtifactBuilder
from graphs.views.passes import one_pass
from model.members import Member
from model.novelty import side_by_side
from tuner.api.inputs import as_read, dataset_of, existing_files, read, save, with_class_names
from tuner.classifying.classifier import Classifier
from tuner.classifying.manifest import check_classifier_folder
from tuner.experiment.dataset import Dataset
from tuner.experiment.protocol import Protocol
from tuner.labelling.auditing import doubt_labels
from tuner.labelling.sheets import write_rows
from tuner.labelling.suggesting import choose_texts
from tuner.options import Audit, Candidates, Fit, Suggest, file_or_stream
from tuner.reporting.curve_plot import plot_curve
from tuner.reporting.figures import check_plot_format
from tuner.selection.candidates import SearchSpace
from tuner.selection.curve import learning_curve
from tuner.selection.fitting import METRIC_DEFAULTS, fit_classifier
from tuner.selection.forecast import forecast
from tuner.store.outputs import guard_outputs

_PLOT = "curve.png"


@access_scope()
def fit(dataset: Any, **options: Any) -> dict[str, Any]:
    """Train a classifier on every label in moments, estimate its scores, and `save` it.

    The answer has `texts`, `labelled`, `classes`, `copies`, `members`, `learnt_unlabelled` and `seconds`. Its
    `estimate` has `accuracy` and `macro_f1`, each with `mean` and `ci95`, and so has `test` if rows are marked so.
    `recall` is by class, and `baseline` scores always giving the commonest label. Each point of a `curve` has
    `labels`, `mean`, `ci95`, and whether it is a `forecast`.
    """
    started = monotonic()
    given = Fit(dataset=dataset, **options)
    folder = given.folder
    if folder:
        check_classifier_folder(folder, _inputs(given))
    plot = _plot_path(given)
    data = dataset_of(given, given.dataset)
    has_names = given.class_names not in (None, True, False)  # a name can stand in for a class's texts
    with allowing_gpu(given.gpu):
        corpus = read(data, replace(given, plot=plot), needs_classes=not has_names)
        classifier, summary = fit_corpus(given, data, corpus)
        if folder:
            save(classifier, folder, given.bundle_encoders)
    if plot:
        if summary["curve"]:
            plot_curve(summary["curve"], summary["dataset"], plot, set_aside=not given.plot)
            say(f"Wrote the plot to {plot}.")
        summary["plot"] = str(plot) if summary["curve"] else None
    return summary | {"classifier": folder and str(folder), "seconds": monotonic() - started}


def fit_corpus(given: Fit, dataset: Dataset, corpus: Corpus) -> tuple[Classifier, dict[str, Any]]:
    """`fit` on data that has been read already."""
    metric = validated(Protocol, {"metric": given.metric}).metric
    whole = with_named_classes(corpus, given.class_names)
    corpus = whole.without_copies()
    candidates = _space(given, corpus, **METRIC_DEFAULTS.get(metric, {})).first_stage(corpus)
    dataset = with_class_names(dataset, corpus, given, [each.settings for each in candidates.members])
    # The curve's fits have other labels and may keep other layers, each of which would cost a pass of its own.
    with one_pass(view for each in candidates.probes if given.curve for view in each.settings.views().values()):
        classifier, summary = fit_classifier(dataset, corpus, candidates, metric)
        if given.curve:
            summary["curve"] = _curve(
                corpus, lambda part: fit_classifier(dataset, part, candidates, metric)[1], summary
            )
    copies = len(whole.texts) - len(corpus.texts)
    if copies:
        say(f"{copies:,} labelled row(s) repeat another, or nearly. Each such text counts once.")
    # What it tells of the data is about all the rows.
    labelled, _ = whole.train_and_test()
    classes = dict(zip(whole.classes, whole.marks(labelled).sum(axis=0).tolist(), strict=True))
    origin = classifier.manifest.origin | {"fingerprint": whole.fingerprint}
    facts = {"classes": classes, "origin": origin, "estimate": summary["estimate"]}
    classifier.manifest = classifier.manifest.model_copy(update=facts)
    counts = {"texts": len(whole.texts), "labelled": len(labelled), "classes": classes, "copies": copies}
    return classifier, summary | counts


@access_scope()
def suggest(dataset: Any, **options: Any) -> dict[str, Any]:
    """Write the `n` unlabelled rows to label next."""
    given = Suggest(dataset=dataset, **options)
    if given.n < 1:
        raise InputError(f"-n cannot be {given.n}: it should be at least 1.")
    output = file_or_stream(given.output)
    corpus = _for_labelling(given, output, needs_classes=False)
    candidates = _candidates(given, corpus)
    with allowing_gpu(given.gpu):
        rows = choose_texts(corpus, lambda: _text_vectors(corpus, candidates), given.n).tolist()
    write_rows(corpus, rows, output, header=given.header, added={})
    if output:
        say(f"Wrote {len(rows):,} rows to {output}. Fill in their labels, then give it to `fit` with --labels.")
    return {"rows": len(rows), "output": str(output or "-")}


@access_scope()
def audit(dataset: Any, **options: Any) -> dict[str, Any]:
    """Write the labelled rows, the likeliest mistake first."""
    given = Audit(dataset=dataset, **options)
    output = file_or_stream(given.output)
    corpus = _for_labelling(given, output, needs_classes=True)
    with allowing_gpu(given.gpu):
        vectors = _text_vectors(corpus, _candidates(given, corpus))
        doubts = doubt_labels(corpus.with_combinations() if corpus.label_sets else corpus, vectors)
    added: dict[str, Any] = {"likelier_label": doubts.likelier, "doubt": doubts.doubt.tolist()}
    write_rows(corpus, doubts.rows.tolist(), output, header=given.header, added=added)
    doubtful = sum(label is not None for label in doubts.likelier)
    conflicts = [{"text": text, "labels": labels} for text, labels in doubts.conflicts.items()]
    repeats = f"{len(conflicts):,} repeated text(s) have conflicting ones"
    say(f"{doubtful:,} of {len(doubts.rows):,} labels are doubtful; {repeats}.")
    return {"rows": len(doubts.rows), "doubtful": doubtful, "conflicts": conflicts, "output": str(output or "-")}


def _inputs(given: Candidates) -> list[Path]:
    return existing_files(
        given.dataset, given.class_names, given.space, given.encoder, *given.unlabelled, *given.labels
    )


def _plot_path(given: Fit) -> Path | None:
    """Where the curve is drawn, checked before anything is trained."""
    if not given.curve:
        if given.plot:
            raise InputError("--plot draws the curve. Add --curve.")
        return None
    path = Path(given.plot or _PLOT).expanduser()
    check_plot_format(path)
    if given.folder:
        check_classifier_folder(given.folder, [path])
    if given.plot:
        guard_outputs([path], _inputs(given))
    else:
        check_output(path, _inputs(given))
    return path


def _curve(corpus: Corpus, fit_part: Callable[[Corpus], dict[str, Any]], summary: dict[str, Any]) -> list[Any]:
    points = learning_curve(corpus, fit_part, summary) if summary["estimate"] else []
    if len(points) < 2:
        say("There are too few labels for a curve. It needs two of most classes.")
        return []
    ahead = forecast(points, list(summary["classes"].values()), len(summary["class_names"]))
    return [asdict(point) | {"ci95": list(point.ci95)} for point in (*points, ahead)]


def _space(given: Candidates, corpus: Corpus, **defaults: Any) -> SearchSpace:
    space = SearchSpace.load(as_read(given, corpus), first_stage=True).for_texts(corpus.texts).starting_from(defaults)
    for notice in (*corpus.notices, *space.strategy.notices()):
        say(notice)
    return space.on_this_machine(corpus, given.offline)


def _candidates(given: Candidates, corpus: Corpus) -> list[Member]:
    return _space(given, corpus).first_stage(corpus, probing=False).members


def _for_labelling(given: Candidates, output: Path | None, *, needs_classes: bool) -> Corpus:
    guard_outputs([output], _inputs(given))
    corpus = read(dataset_of(given, given.dataset), given, needs_classes=needs_classes, splits=False)
    if not corpus.sheets:
        raise InputError(f"{corpus.name} is built in, and has no rows of yours to work on. Give a file.")
    if output:
        check_table_format(output, corpus.sheets[0].columns)
    return corpus


def _text_vectors(corpus: Corpus, candidates: list[Member]) -> Vectors:
    """Each text in all of the candidates' text views. [texts, d]"""
    vectors = ArtifactBuilder(corpus.texts).text_vectors(each.settings for each in candidates)
    if not vectors:
        raise InputError("None of these models has a text view to compare texts by. Drop --model.")
    return side_by_side(vectors)
