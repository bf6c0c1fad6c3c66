"""One function for each command, of the same name. This is the only place where jobs are chained.

Arguments mean what the flags do, and `options` are those of `tuner.options`. Each function returns the
JSON of its command, and raises a ValueError on bad input.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import monotonic, sleep
from typing import TYPE_CHECKING, Any

from graphs.data.reading.hints import Hints
from graphs.data.writing import check_table_format
from graphs.support import InputError, RunError, say, user_file, write_text
from graphs.support.process import allowing_gpu
from model.registry import plugins_of
from tuner.classifying.answering import Question
from tuner.classifying.checking import check_classifier
from tuner.classifying.manifest import check_classifier_folder, families_in
from tuner.classifying.predicting import TextRows, label_file, unlabelled_rows
from tuner.evaluating.ablation_scores import execute_ablation
from tuner.evaluating.arms import EvaluationPlan
from tuner.evaluating.final_scores import execute_final
from tuner.experiment.groundwork import Groundwork
from tuner.experiment.members import BLEND
from tuner.fit_options import FitOptions
from tuner.labelling.sheets import write_rows
from tuner.options import AblationOptions, FinalOptions, Options, SearchOptions, StrPath
from tuner.reporting.ablation_table import output_format, render
from tuner.reporting.search_progress import live_progress
from tuner.reporting.sweep_plot import plot_sweep
from tuner.reporting.wording import command_line, flags_for
from tuner.runtime.executor import executing
from tuner.runtime.remote.copying import FOLLOW_SECONDS, catch_up
from tuner.runtime.remote.discovery import find_cluster
from tuner.store.evaluations import Evaluation, finals_in
from tuner.store.outputs import guard_outputs
from tuner.store.workspace import Workspace, check_name

if TYPE_CHECKING:
    from tuner.classifying.folder import Trained

__all__ = [
    "ablate",
    "audit",
    "compare",
    "evaluate",
    "export",
    "final",
    "fit",
    "predict",
    "prepare",
    "pull",
    "report",
    "search",
    "status",
    "suggest",
    "ui",
]

Json = dict[str, Any]


def prepare(dataset: Any, **options: Any) -> Json:
    """Build or reuse every view that a search with the same options would need."""
    given = SearchOptions(dataset=dataset, **options)
    (plan := given.plan()).files()
    try:
        plan.checked()
    except InputError as error:  # seeing what was read helps most with a file that a search would refuse
        say(f"A search would stop here. {error}")
    with allowing_gpu(given.gpus_per_trial != 0):
        return plan.on_this_machine().statistics()


def search(dataset: Any, **options: Any) -> Json:
    """Search for the best configs. Called again, it resumes or extends."""
    given = SearchOptions(dataset=dataset, **options)
    workspace, compute, plan = given.workspace(), given.compute(), given.plan()
    plan = plan.as_stored(folder := workspace.workdir / check_name(plan.name)).checked()
    if given.dry_run:
        with allowing_gpu(compute.gpus_per_trial != 0):
            return plan.resumed(folder).rehearse()
    if summary := given.on_cluster("search", plan, None if plan.asked else given.space):
        return summary
    with executing(plan, workspace, compute, live_progress) as record:
        pass
    return record.summary()  # after its driver has let go, so that it no longer counts as running


def status(name: str | None = None, *, workdir: StrPath = "runs") -> Json:
    """A search's progress and leaders, or those of all `searches`. Nothing is started or changed."""
    from tuner.store.searches import all_searches, open_search

    workspace = Workspace(Path(workdir).expanduser())
    if name is None:
        return {"searches": [found.summary() for found in all_searches(workspace)]}
    return open_search(workspace, name).summary()


def export(
    name: str,
    *,
    model: str | None = None,
    output: StrPath | None = None,
    top: int | None = None,
    trials: StrPath | None = None,
    workdir: StrPath = "runs",
) -> Json:
    """A search's best config, or its `top` ones, which `output` takes as YAML. `trials` takes a table of them all."""
    from tuner.reporting.exports import config_paths, write_configs, write_trials
    from tuner.store.searches import open_search

    if top is not None and top < 1:
        raise InputError(f"--top cannot be {top}: it should be at least 1.")
    found, model = open_search(Workspace(Path(workdir).expanduser()), name), model and model.lower()
    found.check_family(model)
    target, table = _path(output), _path(trials)
    paths = config_paths(target, min(top or 0, len(found.trials()) + 1)) if target else []
    guard_outputs(paths, found.inputs(), found.folder.parent, configs=True)
    guard_outputs([table, *(path for path in paths if path == table)], found.inputs(), found.folder.parent)
    if trials:
        rows = write_trials(found.trials(None if model == BLEND else model), table)
        say(f"Wrote {rows:,} rows of validation scores to {trials}.")
        if not (output or top):
            return {"trials": str(Path(trials)), "rows": rows}
    if len(leaders := found.leaders(model)[: top or 1]) < (top or 1):
        say(f"Only {len(leaders)} of the trials ran all seeds, so there are no more configs.")
    if paths:
        write_configs(found, leaders, paths)
    configs = [found.config(trial).model_dump(mode="json") for trial in leaders]
    return {"configs": configs} if top else configs[0]


def final(
    config: StrPath | None = None, *, save: StrPath | None = None, predictions: StrPath | None = None, **options: Any
) -> Json:
    """Score a config on test texts. `save` and `predictions` refit it on this machine, wherever its seeds ran."""
    given, folder, table = FinalOptions(config=config, **options), _path(save), _path(predictions)
    if predictions and not table:
        raise InputError("--predictions needs a file, since the scores go to stdout.")
    workspace, compute, plan = given.workspace(), given.compute(), given.plan()
    inputs = [*plan.files(), *given.settings_files(config)]
    if folder:
        check_classifier_folder(folder, [workspace.workdir / plan.record, *filter(None, [table]), *inputs])
    unlabelled = unlabelled_rows(plan.corpus) if table else None
    if table and unlabelled:
        guard_outputs([table], inputs, workspace.workdir)
        check_table_format(table, unlabelled.header)
    with allowing_gpu(compute.gpus_per_trial != 0):
        if given.dry_run:
            return plan.on_this_machine().rehearse()
        summary = given.on_cluster("final", plan, config) or execute_final(plan, workspace, compute)
        if folder or table:
            summary = summary | {"saved": _deliver(plan.on_this_machine(), workspace, folder, unlabelled, table)}
    return summary


def ablate(
    config: StrPath | None = None,
    *,
    output: StrPath | None = None,
    format: str | None = None,
    plot: StrPath | None = None,
    **options: Any,
) -> Json:
    """Score a config's variants, or the values of a sweep, on the same final seeds."""
    given, table, figure = AblationOptions(config=config, **options), _path(output), _path(plot)
    if figure and not given.sweep:
        raise InputError("--plot draws a sweep. Add --sweep NAME=V1,V2.")
    form = output_format(table, format, figure)
    workspace, compute, plan = given.workspace(), given.compute(), given.plan()
    guard_outputs([table, figure], [*plan.evaluation.files(), *given.settings_files(config)], workspace.workdir)
    if given.dry_run:
        with allowing_gpu(compute.gpus_per_trial != 0):
            return plan.on_this_machine().rehearse()
    summary = given.on_cluster("ablate", plan.evaluation, config) or execute_ablation(plan, workspace, compute)
    if table:
        write_text(table, render(summary, form))
        say(f"Wrote the table to {table}.")
    if given.sweep:
        plot_sweep(summary, figure := figure or workspace.workdir / summary["record"] / "sweep.png")
        say(f"Wrote the plot to {figure}.")
    return summary


def compare(
    names: Sequence[str],
    *,
    metric: str = "accuracy",
    output: StrPath | None = None,
    format: str | None = None,
    workdir: StrPath = "runs",
) -> Json:
    """Put searches and finals into one table, which `output` takes in a `format` of `ablate`."""
    from tuner.evaluating.comparing import compare_records
    from tuner.reporting.comparison_table import render_comparison

    workspace, table = Workspace(Path(workdir).expanduser()), _path(output)
    form = output_format(table, format, None)
    guard_outputs([table], [], workspace.workdir)
    summary = compare_records(workspace, [names] if isinstance(names, str) else names, metric)
    if table:
        write_text(table, render_comparison(summary, form))
        say(f"Wrote the table to {table}.")
    return summary


def predict(
    classifier: StrPath,
    *,
    input: StrPath = "-",
    output: StrPath = "-",
    top: int | None = None,
    abstain: float | None = None,
    min_confidence: float | None = None,
    **reading: Any,
) -> Json:
    """Label a file with a saved classifier. "-" stands for standard input and output."""
    target, question = _path(output), Question(top, abstain, min_confidence)
    counts, rows, refused = label_file(Path(classifier).expanduser(), _path(input), target, Hints(**reading), question)
    if target or refused:
        say(f"Wrote {rows:,} rows to {target or 'stdout'}" + (f", {refused:,} without a label." if refused else "."))
    return {"rows": rows, "labels": dict(counts), "refused": refused, "output": str(target or "-")}


def fit(dataset: Any, *, save: StrPath | None = None, **options: Any) -> Json:
    """Train a classifier on every label in moments, estimate its scores, and `save` it. It needs no Ray or MLflow."""
    started, given, folder = monotonic(), FitOptions(dataset=dataset, **options), _path(save)
    if folder:
        check_classifier_folder(folder, given.files())
    work = given.groundwork(given.read(needs_labels=True))

    from tuner.classifying.fitting import fit_blend

    trained, summary = fit_blend(work)
    if folder:
        _save(trained, folder, families_in(trained.manifest))
    return summary | {"classifier": folder and str(folder), "seconds": monotonic() - started}


def evaluate(classifier: StrPath, *, input: Any, **reading: Any) -> Json:
    """Score a saved classifier on the labelled rows of a file or a DataFrame."""
    source = input if hasattr(input, "itertuples") else user_file(Path(input), "input file")
    return check_classifier(Path(classifier).expanduser(), source, Hints(**reading))


def suggest(dataset: Any, *, n: int = 20, output: StrPath = "-", **options: Any) -> Json:
    """Write the `n` unlabelled rows to label next."""
    from tuner.labelling.suggesting import choose_texts

    if n < 1:
        raise InputError(f"-n cannot be {n}: it should be at least 1.")
    given, target = FitOptions(dataset=dataset, **options), _path(output)
    work = _for_labelling(given, target, needs_labels=False)
    write_rows(work.corpus, rows := choose_texts(work, n).tolist(), target, header=given.header, added={})
    if target:
        say(f"Wrote {len(rows):,} rows to {target}. Fill in their labels, then give it to `fit` with --labels.")
    return {"rows": len(rows), "output": str(target or "-")}


def audit(dataset: Any, *, output: StrPath = "-", **options: Any) -> Json:
    """Write the labelled rows, the likeliest mistake first."""
    from tuner.labelling.auditing import doubt_labels

    given, target = FitOptions(dataset=dataset, **options), _path(output)
    if given.multi_label:
        raise InputError("`audit` takes one label to a text. Drop --multi-label to have each combination as a class.")
    found = doubt_labels(work := _for_labelling(given, target, needs_labels=True))
    added: Json = {"likelier_label": found.likelier, "doubt": found.doubt.tolist()}
    write_rows(work.corpus, found.rows.tolist(), target, header=given.header, added=added)
    doubtful = sum(label is not None for label in found.likelier)
    say(
        f"{doubtful:,} of {len(found.rows):,} labels are doubtful; "
        f"{len(found.conflicts):,} repeated text(s) have conflicting ones."
    )
    conflicts = [{"text": text, "labels": labels} for text, labels in found.conflicts.items()]
    return {"rows": len(found.rows), "doubtful": doubtful, "conflicts": conflicts, "output": str(target or "-")}


def report(
    name: str,
    *,
    output: StrPath | None = None,
    workdir: StrPath = "runs",
    tracking_uri: str | None = None,
    experiment: str | None = None,
) -> Json:
    """Write one HTML file about a search and its finals, or about finals alone, and attach it in MLflow."""
    from tuner.store.searches import open_search

    workspace, run = Options(workdir=workdir, tracking_uri=tracking_uri, experiment=experiment).workspace(), None
    finals = [] if name in workspace.searches() else finals_in(workspace.workdir / name)
    search = None if finals else open_search(workspace, name)
    path = (
        Path(output).expanduser() if output else (search.folder if search else workspace.workdir / name) / "report.html"
    )
    guard_outputs([path], [], workspace.workdir)

    from tuner.reporting.html.page import render_finals, render_report
    from tuner.store.tracking.client import despite_outage
    from tuner.store.tracking.tracker import Tracker

    write_text(path, page := render_report(search) if search else render_finals(name, finals))
    with despite_outage("The report is not attached in MLflow", "Run this command again to attach it."):
        run = Tracker(workspace).attach(search or finals[-1], "report.html", page)
    return {"report": str(path), "mlflow_run": run}


def ui(
    *, port: int = 5000, workdir: StrPath = "runs", tracking_uri: str | None = None, experiment: str | None = None
) -> None:
    """Serve the MLflow UI on loopback until interrupted."""
    from tuner.store.tracking.server import serve

    serve(Options(workdir=workdir, tracking_uri=tracking_uri, experiment=experiment).workspace(), port)


def pull(
    name: str | None = None,
    *,
    cluster: StrPath | None = None,
    follow: bool = False,
    workdir: StrPath = "runs",
    tracking_uri: str | None = None,
    experiment: str | None = None,
) -> Json:
    """Copy records from the cluster that was started from here, and bring MLflow up to date."""
    workspace = Options(workdir=workdir, tracking_uri=tracking_uri, experiment=experiment).workspace()
    name = name and check_name(name)
    if (head := find_cluster(_path(cluster))) is None:
        raise InputError(
            "There is no cluster to pull from: none that was started from here is up. "
            "Run this in the checkout where you ran `ray up`, or give its file with --cluster."
        )
    say(f"Pulling from {head}{f' every {FOLLOW_SECONDS} s; Ctrl-C ends it' if follow else ''}.")
    pulled = catch_up(head, workspace, name)
    with suppress(KeyboardInterrupt):
        while follow:
            sleep(FOLLOW_SECONDS)
            pulled = catch_up(head, workspace, name)
    if name and not pulled:
        raise InputError(f"The cluster has no record of {name!r}. Check --name, or drop it to pull everything.")
    return {"records": list(map(str, pulled))}


def _path(path: StrPath | None) -> Path | None:
    """None also for "-", which stands for standard input or output."""
    return None if path is None or Path(path) == Path("-") else Path(path).expanduser()


def _for_labelling(given: FitOptions, target: Path | None, *, needs_labels: bool) -> Groundwork:
    guard_outputs([target], given.files())
    if not (corpus := given.read(needs_labels=needs_labels)).sheets:
        raise InputError(f"{corpus.name} is built in, and has no rows of yours to work on. Give a file.")
    if target:
        check_table_format(target, corpus.sheets[0].columns)
    return given.groundwork(corpus)


def _deliver(
    plan: EvaluationPlan, workspace: Workspace, folder: Path | None, rows: TextRows | None, table: Path | None
) -> Json:
    from tuner.classifying.classifier import Classifier
    from tuner.classifying.pyfunc import log_classifier
    from tuner.classifying.refitting import refit_classifier
    from tuner.store.tracking.client import despite_outage, quietly
    from tuner.store.tracking.tracker import Tracker

    if not (evaluation := Evaluation(workspace.workdir / plan.record)).summary():
        raise RunError(
            f"{evaluation.folder} holds no finished final to refit from. If the cluster has other code or "
            "resources than this machine, run `ray up` again; or use --local."
        )
    trained, described = refit_classifier(plan, evaluation, plan.arms[0], plan.splits[plan.arms[0].name][0])
    if folder:
        _save(trained, folder, plan.families())
        with despite_outage("The classifier is not in MLflow", "Run this command again to log it."), quietly():
            run = (tracker := Tracker(workspace)).sync(evaluation.folder, running=False)
            logged = log_classifier(tracker.client, str(run), folder)
            address = workspace.whole_address(logged.artifact_location)
            say(f"In MLflow it is {address}\n  or, under that tracking URI, {logged.model_uri}")
    if rows:
        say(f"Wrote {rows.write(Classifier(trained), table)[1]:,} labelled rows to {table}.")
    return described


def _save(trained: "Trained", folder: Path, families: Sequence[str]) -> None:
    from tuner.classifying.folder import write_folder

    write_folder(trained, folder)
    plugins = flags_for(Path("runs"), [plugin.typed for plugin in plugins_of(families) if plugin.typed])
    use = command_line("predict", "--classifier", folder, *plugins, "--input", "FILE")
    say(f"Saved the classifier in {folder}. To label new texts:\n  {use}")
