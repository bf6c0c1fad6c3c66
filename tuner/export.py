"""Write a search's best configs as YAML, or its trials as a table."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from graphs.errors import InputError
from graphs.progress import say
from graphs.storage import write_text
from tuner import flags
from tuner.cli import run_command
from tuner.printing import command_line, show_json, workdir_flag

if TYPE_CHECKING:
    from tuner.searching.record import Search


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--name", required=True, metavar="N", help="the search")
    parser.add_argument("--model", type=str.lower, metavar="M", help="only this family")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="where to write the config (stdout)")
    parser.add_argument("--top", type=int, metavar="K", help="the K best configs; -o best.yaml gives best-1.yaml, …")
    parser.add_argument("--trials", type=Path, metavar="FILE", help="a .csv or .parquet with a row per trial and seed")
    flags.add_workspace(parser, tracking=False)
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Export from the journal."""
    from tuner.reporting.outputs import check_output, write_trials
    from tuner.searching.record import open_search
    from tuner.workspace import Workspace

    if args.top is not None and args.top < 1:
        raise InputError(f"--top cannot be {args.top}: it should be at least 1.")
    search = open_search(Workspace(args.workdir), args.name)
    search.check_family(args.model)
    for path in filter(None, (None if args.top else args.output, args.trials)):
        check_output(search, path)
    result: dict[str, Any] = {}
    if args.trials:
        rows = write_trials(search.trials(args.model), args.trials)
        say(f"Wrote {rows:,} rows of validation scores to {args.trials}.")
        result = {"trials": str(args.trials), "rows": rows}
    if args.output or args.top or not args.trials:
        result = _export_configs(search, args)
    if args.json:
        show_json(result)


def _export_configs(search: "Search", args: Namespace) -> dict[str, Any]:
    from tuner.reporting.outputs import write_ranked_configs

    trials = search.leaders(args.model)[: args.top or 1]
    configs = [search.config(trial) for trial in trials]
    if len(trials) < (args.top or 1):
        say(f"Only {len(trials)} of the trials ran all seeds, so there are no more configs.")
    if args.output:
        if args.top:
            paths = write_ranked_configs(search, trials, args.output)
        else:
            paths = [args.output]
            write_text(args.output, configs[0].to_yaml())
        for trial, path in zip(trials, paths, strict=True):
            say(f"Wrote {trial.name} to {path}.")
        say(f"For test scores:\n  {command_line('final', '--config', paths[0], *workdir_flag(args.workdir))}")
    elif not args.json:
        sys.stdout.write("---\n".join(config.to_yaml() for config in configs))
    dumped = [config.model_dump(mode="json") for config in configs]
    return {"configs": dumped} if args.top else dumped[0]


if __name__ == "__main__":
    raise SystemExit(run_command("export"))
