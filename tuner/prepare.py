"""Build or reuse a dataset's graphs, and print their statistics."""

from argparse import ArgumentParser, Namespace

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    flags.add_dataset(parser, required=True)
    flags.add_space(parser)
    flags.add_resources(parser)
    flags.add_protocol(parser)
    flags.add_workspace(parser, tracking=False)  # accepted so that one set of flags serves every command
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Prepare everything that a search with the same flags would need."""
    from tuner.arguments import dataset_from, protocol_from, spaces_from
    from tuner.preparing import show_statistics
    from tuner.printing import show_json
    from tuner.searching.plan import plan_search

    spaces, protocol, dataset = spaces_from(args), protocol_from(args), dataset_from(args)
    plan = plan_search(dataset, dataset.load(offline=args.offline), spaces, protocol, offline=args.offline)
    (show_json if args.json else show_statistics)(plan.on_this_machine().prepare())


if __name__ == "__main__":
    raise SystemExit(run_command("prepare"))
