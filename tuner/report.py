"""Write one HTML file about a search, running or not, and its finals."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--name", required=True, metavar="N", help="the search")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="where to write (WORKDIR/N/report.html)")
    flags.add_workspace(parser)
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Write the report from the journals, and attach it to the search's MLflow run."""
    from graphs.storage import write_text
    from tuner.arguments import workspace_from
    from tuner.printing import show, show_json
    from tuner.reporting.outputs import check_output
    from tuner.searching.record import open_search

    workspace = workspace_from(args)
    search = open_search(workspace, args.name)
    path = args.output or search.folder / "report.html"
    check_output(search, path)

    from tuner.reporting.page import render_report
    from tuner.tracking.attachments import attach_report

    page = render_report(search)
    write_text(path, page)
    run_id = attach_report(workspace, search, page)
    if args.json:
        show_json({"report": str(path), "mlflow_run": run_id})
    else:
        show(f"Wrote {path}" + (", and attached it to the search's MLflow run." if run_id else "."))


if __name__ == "__main__":
    raise SystemExit(run_command("report"))
