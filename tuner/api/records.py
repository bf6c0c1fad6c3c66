"""The commands that show or copy what is recorded, and train nothing."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import sleep
from typing import Any

from graphs.support import InputError, say
from graphs.support.access import access_scope
from graphs.support.outputs import write_output
from model.members import BLEND
from tuner.api.placement import workspace_of
from tuner.evaluating.comparing import compare_records
from tuner.options import Compare, Export, Pull, Report, Status, Ui, file_or_stream
from tuner.reporting.ablation_table import output_format
from tuner.reporting.comparison_table import render_comparison
from tuner.reporting.exports import config_paths, write_configs, write_trials
from tuner.runtime.remote.copying import FOLLOW_SECONDS, catch_up
from tuner.runtime.remote.discovery import find_cluster
from tuner.store.evaluations import finals_in
from tuner.store.outputs import guard_outputs
from tuner.store.search_summary import summarise
from tuner.store.searches import all_searches, open_search
from tuner.store.workspace import Workspace, check_name


def status(name: str | None = None, **options: Any) -> dict[str, Any]:
    """A search's progress and leaders, or those of all `searches`. Nothing is started or changed."""
    workspace = Workspace(Path(Status(**options).workdir).expanduser())
    if name is None:
        return {"searches": [summarise(search) for search in all_searches(workspace)]}
    return summarise(open_search(workspace, name))


@access_scope()
def export(name: str, **options: Any) -> dict[str, Any]:
    """A search's best config, or its `top` ones, which `output` takes as YAML. `trials` takes a table of them all."""
    given = Export(name=name, **options)
    if given.top is not None and given.top < 1:
        raise InputError(f"--top cannot be {given.top}: it should be at least 1.")
    workspace = Workspace(Path(given.workdir).expanduser())
    search = open_search(workspace, name)
    model = given.model and given.model.lower()
    search.check_family(model)
    output = file_or_stream(given.output)
    table = file_or_stream(given.trials)
    paths = config_paths(output, min(given.top or 0, len(search.trials()) + 1)) if output else []
    guard_outputs(paths, search.inputs(), search.folder.parent, configs=True)
    guard_outputs([table, *(path for path in paths if path == table)], search.inputs(), search.folder.parent)
    workspace.limit_access([name], [output, table])
    if given.trials:
        rows = write_trials(search.trials(None if model == BLEND else model), table)
        say(f"Wrote {rows:,} rows of validation scores to {given.trials}.")
        if not (given.output or given.top):
            return {"trials": str(Path(given.trials)), "rows": rows}
    leaders = search.leaders(model)[: given.top or 1]
    if len(leaders) < (given.top or 1):
        say(f"Only {len(leaders)} of the trials ran all seeds, so there are no more configs.")
    if paths:
        write_configs(search, leaders, paths)
    configs = [search.config(trial).model_dump(mode="json") for trial in leaders]
    return {"configs": configs} if given.top else configs[0]


@access_scope()
def compare(names: Sequence[str], **options: Any) -> dict[str, Any]:
    """Put searches and finals into one table, which `output` takes in a `format` of `ablate`."""
    given = Compare(names=names, **options)
    workspace = Workspace(Path(given.workdir).expanduser())
    table = file_or_stream(given.output)
    form = output_format(table, given.format, None)
    guard_outputs([table], [], workspace.workdir)
    summary = compare_records(workspace, given.names, given.metric)
    if table:
        workspace.limit_access(given.names, [table])
        write_output(table, render_comparison(summary, form))
        say(f"Wrote the table to {table}.")
    return summary


@access_scope()
def report(name: str, **options: Any) -> dict[str, Any]:
    """Write one HTML file about a search and its finals, or about finals alone, and attach it in MLflow."""
    given = Report(name=name, **options)
    workspace = workspace_of(given)
    finals = [] if name in workspace.searches() else finals_in(workspace.workdir / name)
    search = None if finals else open_search(workspace, name)
    folder = search.folder if search else workspace.workdir / name
    path = Path(given.output).expanduser() if given.output else folder / "report.html"
    guard_outputs([path] if given.output else [], [], workspace.workdir)
    workspace.limit_access([name], [path])

    from tuner.reporting.html.page import render_finals, render_report
    from tuner.store.tracking.client import despite_outage
    from tuner.store.tracking.tracker import Tracker

    page = render_report(search) if search else render_finals(name, finals)
    write_output(path, page, set_aside=not given.output)
    run = None
    with despite_outage("The report is not attached in MLflow", "Run this command again to attach it."):
        run = Tracker(workspace).attach(search or finals[-1], "report.html", page)
    return {"report": str(path), "mlflow_run": run}


@access_scope()
def ui(**options: Any) -> None:
    """Serve the MLflow UI on loopback until interrupted."""
    from tuner.store.tracking.server import serve

    given = Ui(**options)
    workspace = workspace_of(given)
    workspace.limit_access(["."], [])
    serve(workspace, given.port)


@access_scope()
def pull(name: str | None = None, **options: Any) -> dict[str, Any]:
    """Copy records from the cluster that was started from here, and bring MLflow up to date."""
    given = Pull(name=name and check_name(name), **options)
    workspace = workspace_of(given)
    head = find_cluster(file_or_stream(given.cluster))
    if head is None:
        raise InputError(
            "There is no cluster to pull from: none that was started from here is up. "
            "Run this in the checkout where you ran `ray up`, or give its file with --cluster. "
            "After `ray down`, the results are still on the head's disk: run `ray up` again, and then this."
        )
    say(f"Pulling from {head}{f' every {FOLLOW_SECONDS} s; Ctrl-C ends it' if given.follow else ''}.")
    pulled = catch_up(head, workspace, name)
    with suppress(KeyboardInterrupt):
        while given.follow:
            sleep(FOLLOW_SECONDS)
            pulled = catch_up(head, workspace, name)
    if name and not pulled:
        raise InputError(f"The cluster has no record of {name!r}. Check --name, or drop it to pull everything.")
    return {"records": list(map(str, pulled))}
