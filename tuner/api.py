"""One function for each command, of the same name. This is the only place where jobs are chained.

Arguments mean what the flags do, and `options` are those of `tuner.options`. Each function returns the
JSON of its command, and raises a ValueError on bad input.
"""

from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Any

from graphs.support import InputError, RunError, check_output, say, user_file, write_text
from model.registry import plugins_of
from tuner.classifying.manifest import check_classifier_folder
from tuner.classifying.predicting import TextRows, label_file, unlabelled_rows
from tuner.evaluating.ablation_scores import execute_ablation
from tuner.evaluating.arms import EvaluationPlan
from tuner.evaluating.final_scores import execute_final
from tuner.experiment.members import BLEND
from tuner.options import AblationOptions, FinalOptions, Options, SearchOptions, StrPath
from tuner.reporting.ablation_table import output_format, render
from tuner.reporting.search_progress import live_progress
from tuner.reporting.sweep_plot import plot_sweep
from tuner.reporting.wording import command_line, flags_for
from tuner.runtime.executor import executing
from tuner.runtime.remote.copying import FOLLOW_SECONDS, catch_up
from tuner.runtime.remote.discovery import find_cluster
from tuner.store.evaluations import Evaluation
from tuner.store.workspace import Workspace, check_name

__all__ = ["ablate", "export", "final", "predict", "prepare", "pull", "report", "search", "status", "ui"]

Json = dict[str, Any]


def prepare(dataset: Any, **options: Any) -> Json:
    """Build or reuse every view that a search with the same options would need."""
    return SearchOptions(dataset=dataset, **options).plan().checked().on_this_machine().statistics()


def search(dataset: Any, **options: Any) -> Json:
    """Search for the best configs. Called again, it resumes or extends."""
    given = SearchOptions(dataset=dataset, **options)
    workspace, compute, plan = given.workspace(), given.compute(), given.plan()
    plan = plan.as_stored(folder := workspace.workdir / check_name(plan.name)).checked()
    if given.dry_run:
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
    from tuner.reporting.exports import write_configs, write_trials
    from tuner.store.searches import open_search

    if top is not None and top < 1:
        raise InputError(f"--top cannot be {top}: it should be at least 1.")
    found, model = open_search(Workspace(Path(workdir).expanduser()), name), model and model.lower()
    found.check_family(model)
    for path in filter(None, (None if top else output, trials)):
        check_output(Path(path), found.inputs())
    if trials:
        rows = write_trials(found.trials(None if model == BLEND else model), Path(trials))
        say(f"Wrote {rows:,} rows of validation scores to {trials}.")
        if not (output or top):
            return {"trials": str(Path(trials)), "rows": rows}
    if len(leaders := found.leaders(model)[: top or 1]) < (top or 1):
        say(f"Only {len(leaders)} of the trials ran all seeds, so there are no more configs.")
    if output:
        write_configs(found, leaders, Path(output), ranked=bool(top))
    configs = [found.config(trial).model_dump(mode="json") for trial in leaders]
    return {"configs": configs} if top else configs[0]


def final(
    config: StrPath | None = None, *, save: StrPath | None = None, predictions: StrPath | None = None, **options: Any
) -> Json:
    """Score a config on test texts. `save` and `predictions` refit it on this machine, wherever its seeds ran."""
    given, folder, table = FinalOptions(config=config, **options), _path(save), _path(predictions)
    workspace, compute, plan = given.workspace(), given.compute(), given.plan()
    if folder:
        check_classifier_folder(folder, [workspace.workdir / plan.record, *filter(None, [table])])
    unlabelled = unlabelled_rows(plan.dataset, plan.corpus) if table else None
    if table and unlabelled:
        unlabelled.check(table, [*plan.files(), *([user_file(Path(config), "config file")] if config else [])])
    if given.dry_run:
        return plan.on_this_machine().rehearse()
    summary = given.on_cluster("final", plan, config) or execute_final(plan, workspace, compute)
    if folder or table:
        _deliver(plan.on_this_machine(), given, folder, unlabelled, table)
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
    if given.dry_run:
        return plan.on_this_machine().rehearse()
    summary = given.on_cluster("ablate", plan.evaluation, config) or execute_ablation(plan, workspace, compute)
    if table:
        write_text(table, render(summary, form))
        say(f"Wrote the table to {table}.")
    if given.sweep:
        plot_sweep(summary, figure := figure or workspace.workdir / summary["record"] / "sweep.png")
        say(f"Wrote the plot to {figure}.")
    return summary


def predict(
    classifier: StrPath, *, input: StrPath = "-", output: StrPath = "-", text_column: str | None = None
) -> Json:
    """Label a file with a saved classifier. "-" stands for standard input and output."""
    source, target = (None if Path(path) == Path("-") else _path(path) for path in (input, output))
    counts = label_file(Path(classifier).expanduser(), source, target, text_column)
    if target:
        say(f"Wrote {counts.total():,} labelled rows to {target}.")
    return {"rows": counts.total(), "labels": dict(counts), "output": str(target or "-")}


def report(
    name: str, *, output: StrPath | None = None, workdir: StrPath = "runs", tracking_uri: str | None = None
) -> Json:
    """Write one HTML file about a search and its finals, and attach it to the search's MLflow run."""
    from tuner.store.searches import open_search

    workspace, run = Options(workdir=workdir, tracking_uri=tracking_uri).workspace(), None
    found = open_search(workspace, name)
    check_output(path := _path(output) or found.folder / "report.html", found.inputs())

    from tuner.reporting.html.page import render_report
    from tuner.store.tracking.tracker import Tracker, despite_outage

    write_text(path, page := render_report(found))
    with despite_outage("The report is not attached in MLflow", "Run this command again to attach it."):
        run = Tracker(workspace).attach(found, "report.html", page)
    return {"report": str(path), "mlflow_run": run}


def ui(*, port: int = 5000, workdir: StrPath = "runs", tracking_uri: str | None = None) -> None:
    """Serve the MLflow UI on loopback until interrupted."""
    from tuner.store.tracking.server import serve

    serve(Options(workdir=workdir, tracking_uri=tracking_uri).workspace(), port)


def pull(
    name: str | None = None,
    *,
    cluster: StrPath | None = None,
    follow: bool = False,
    workdir: StrPath = "runs",
    tracking_uri: str | None = None,
) -> Json:
    """Copy records from the cluster that was started from here, and bring MLflow up to date."""
    workspace, name = Options(workdir=workdir, tracking_uri=tracking_uri).workspace(), name and check_name(name)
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
    return None if path is None else Path(path).expanduser()


def _deliver(
    plan: EvaluationPlan, given: Options, folder: Path | None, rows: TextRows | None, table: Path | None
) -> None:
    from tuner.classifying.classifier import Classifier
    from tuner.classifying.fitting import fit_classifier
    from tuner.classifying.folder import write_folder
    from tuner.classifying.pyfunc import log_classifier
    from tuner.store.tracking.tracker import Tracker, despite_outage

    workspace, arm = given.workspace(), plan.arms[0]
    if not (evaluation := Evaluation(workspace.workdir / plan.record)).summary():
        raise RunError(
            f"{evaluation.folder} holds no finished final to refit from. If the cluster has other code or "
            "resources than this machine, run `ray up` again; or use --local."
        )
    trained = fit_classifier(plan, evaluation, arm, plan.splits[arm.name][0], given.compute())
    if folder:
        write_folder(trained, folder)
        plugins = flags_for(Path("runs"), [plugin.typed for plugin in plugins_of(plan.families()) if plugin.typed])
        use = command_line("predict", "--classifier", folder, *plugins, "--input", "FILE")
        say(f"Saved the classifier in {folder}. To label new texts:\n  {use}")
        with despite_outage("The classifier is not in MLflow", "Run this command again to log it."):
            run = (tracker := Tracker(workspace)).sync(evaluation.folder, running=False)
            say(f"In MLflow it is {log_classifier(tracker.client, str(run), folder)}")
    if rows:
        say(f"Wrote {rows.write(Classifier(trained), table).total():,} labelled rows to {table}.")
