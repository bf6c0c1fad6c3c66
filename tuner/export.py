"""Write a search's winner, or one family's best config, as YAML."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--name", required=True, metavar="N", help="the search")
    parser.add_argument("--model", metavar="M", help="a family (the winner's)")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="where to write (stdout)")
    flags.add_workspace(parser, tracking=False)
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Export from the journal."""
    from graphs.progress import say
    from graphs.storage import write_text
    from tuner.printing import command_line, show_json, workdir_flag
    from tuner.searching.record import open_search
    from tuner.workspace import Workspace

    search = open_search(Workspace(args.workdir), args.name)
    best = search.leaders(args.model and args.model.lower())[0]
    config = search.config(best)
    if args.output:
        write_text(args.output, config.to_yaml())
        next_command = command_line("final", "--config", args.output, *workdir_flag(args.workdir))
        say(f"Wrote {best.name} to {args.output}. For its test scores:\n  {next_command}")
    if args.json:
        show_json(config.model_dump(mode="json"))
    elif not args.output:
        sys.stdout.write(config.to_yaml())


if __name__ == "__main__":
    raise SystemExit(run_command("export"))
