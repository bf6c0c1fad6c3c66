"""Score a config's variants, or values of one parameter, on the same final seeds."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from graphs.errors import InputError
from graphs.progress import say
from tuner import flags
from tuner.cli import run_command
from tuner.errors import RunError

_FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv"}
_PLOTS = (".png", ".svg", ".pdf")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    flags.add_evaluation(parser)
    group = parser.add_argument_group("rows and results")
    group.add_argument(
        "--sweep", action="append", metavar="NAME=V1,V2", help="values of a parameter or of labels_per_class"
    )
    group.add_argument("--skip", action="append", default=[], metavar="VARIANT", help="such as context; repeatable")
    group.add_argument("--format", choices=_FORMATS.values(), help="of the table (by the suffix of -o)")
    _add_files(group)


def run(args: Namespace) -> int | None:
    """Plan the ablation, run it here or on the cluster, and write its files here."""
    form = _check_outputs(args)

    from graphs.resources import ENGLISH_RESOURCES
    from tuner.ablating.plan import plan_ablation
    from tuner.ablating.run import execute_ablation
    from tuner.ablating.variants import Sweep
    from tuner.arguments import config_files, config_from, given, workspace_from
    from tuner.evaluating.record import Evaluation
    from tuner.journal import Journal
    from tuner.placement import compute_from, send_to_cluster

    config, workspace, compute = config_from(args), workspace_from(args), compute_from(args)
    plan = plan_ablation(
        config,
        sweep=Sweep.parse(args.sweep[0], config.model) if args.sweep else None,
        skip=args.skip,
        unwanted=ENGLISH_RESOURCES if args.no_english_resources else (),
        offline=args.offline,
        **given(args, "name", "seeds"),
    )
    if args.dry_run:
        _show_plan(args, plan.on_this_machine().rehearse())
        return None
    record, files = plan.evaluation.record, [*plan.evaluation.files(), *config_files(args)]
    if code := send_to_cluster(_without_files(args), record, files):
        return code
    if code is None:
        summary = execute_ablation(plan, workspace, compute).summary()
        assert summary is not None
        _show(args, summary)
    elif not (args.output or args.sweep):
        return None
    else:
        journal = Journal(workspace.workdir / record)
        if not (summary := Evaluation(journal).summary() if journal.read() else None):
            raise RunError(
                f"No file was written, as the cluster's results are not in {journal.folder}. That happens when the "
                "head leaves out a missing resource: --skip its rows, or use --format and redirect stdout."
            )
    _write_files(args, summary, form)
    return None


def _add_files(parser: Any) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write the table: .md, .tex or .csv")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a sweep's .png, .svg or .pdf (in its record)")


def _check_outputs(args: Namespace) -> str:
    """Refuse now what would fail after the training. Returns the format of -o."""
    if args.sweep and len(args.sweep) > 1:
        raise InputError("--sweep takes one parameter. Run the command once for each.")
    if args.json and args.format and not args.output:
        raise InputError("--json and --format both print on stdout. Drop one, or add -o FILE for the table.")
    if args.plot and not args.sweep:
        raise InputError("--plot draws a sweep. Add --sweep NAME=V1,V2.")
    if args.plot and args.plot.suffix.lower() not in _PLOTS:
        raise InputError(f"--plot cannot be {args.plot}. End its name with one of {', '.join(_PLOTS)}.")
    for path in filter(None, (args.output, args.plot)):
        folder = next((parent for parent in path.absolute().parents if parent.exists()), path)
        if path.is_dir() or not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path} cannot be written as a file. Choose another path.")
    form: str = args.format or (_FORMATS.get(args.output.suffix.lower(), "") if args.output else "")
    if args.output and not form:
        raise InputError(f"The format of {args.output} is unknown. Add --format, or use one of {', '.join(_FORMATS)}.")
    return form


def _without_files(args: Namespace) -> Namespace:
    """The command for a cluster's head, where the paths of -o and --plot mean nothing."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    _add_files(parser)
    if args.output:
        parser.add_argument("--format")
    return Namespace(**vars(args) | {"argv": parser.parse_known_args(args.argv)[1]})


def _show_plan(args: Namespace, plan: dict[str, Any]) -> None:
    from tuner.evaluating.display import show_plan
    from tuner.printing import show, show_json

    if args.json:
        show_json(plan)
    else:
        show_plan(plan)
        show(*plan["notices"])


def _show(args: Namespace, summary: dict[str, Any]) -> None:
    from tuner.ablating.tables import render, show_ablation
    from tuner.printing import show_json

    if args.json:
        show_json(summary)
    elif args.format and not args.output:
        sys.stdout.write(render(summary, args.format))
        if args.format == "csv":  # it has no place for notices
            for notice in summary["notices"]:
                say(notice)
    else:
        show_ablation(summary)


def _write_files(args: Namespace, summary: dict[str, Any], form: str) -> None:
    from graphs.storage import write_text
    from tuner.ablating.plot import plot_sweep
    from tuner.ablating.tables import render

    if args.output:
        write_text(args.output, render(summary, form))
        say(f"Wrote the table to {args.output}.")
    if args.sweep:
        path = args.plot or args.workdir / summary["record"] / "sweep.png"
        plot_sweep(summary, path)
        say(f"Wrote the plot to {path}.")


if __name__ == "__main__":
    raise SystemExit(run_command("ablate"))
