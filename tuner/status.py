"""Show a search's progress and leaders, or list the searches."""

from argparse import ArgumentParser, Namespace

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--name", metavar="N", help="the search; without it, all are listed")
    flags.add_workspace(parser, tracking=False)
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Read the journals; nothing is started or changed."""
    from tuner.printing import show_json
    from tuner.searching.display import show_search, show_searches
    from tuner.searching.record import all_searches, open_search
    from tuner.workspace import Workspace

    workspace = Workspace(args.workdir)
    if args.name is None:
        summaries = [search.summary() for search in all_searches(workspace)]
        if args.json:
            show_json({"searches": summaries})
        else:
            show_searches(summaries, args.workdir)
    elif args.json:
        show_json(open_search(workspace, args.name).summary())
    else:
        show_search(open_search(workspace, args.name), args.workdir)


if __name__ == "__main__":
    raise SystemExit(run_command("status"))
