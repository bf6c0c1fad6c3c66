"""Search for the best configs. Run again, it resumes; with a larger --trials, it extends."""

from argparse import ArgumentParser, Namespace

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    flags.add_dataset(parser, required=True)
    parser.add_argument("--name", metavar="N", help="the search's name (the dataset's)")
    flags.add_space(parser)
    parser.add_argument("--trials", type=int, metavar="N", help="complete and pruned trials in all (30 per family)")
    parser.add_argument("--time-budget", type=flags.seconds, metavar="20m", help="start no trial after this long")
    parser.add_argument("--no-prune", action="store_true", help="run every seed of every trial")
    parser.add_argument("--metric", metavar="accuracy|macro_f1|log_loss", help="the validation objective (accuracy)")
    parser.add_argument("--split-seed", type=int, metavar="N", help="draws the labelled pool (0)")
    flags.add_resources(parser)
    flags.add_protocol(parser)
    flags.add_compute(parser)
    flags.add_workspace(parser, storage=True)
    flags.add_dry_run(parser)
    flags.add_json(parser)


def run(args: Namespace) -> int | None:
    """Plan the search, then run it here or send it to the cluster."""
    from tuner.arguments import dataset_from, protocol_from, spaces_from, workspace_from
    from tuner.placement import compute_from, send_to_cluster
    from tuner.printing import show_json
    from tuner.searching.plan import plan_search
    from tuner.searching.space import SHIPPED, space_file

    spaces, protocol, dataset = spaces_from(args), protocol_from(args), dataset_from(args)
    workspace, compute = workspace_from(args), compute_from(args)
    plan = plan_search(
        dataset,
        dataset.load(offline=args.offline),
        spaces,
        protocol,
        name=args.name,
        trials=args.trials,
        seconds=args.time_budget,
        prune=not args.no_prune,
        offline=args.offline,
    )
    own_space = [path for path in [space_file(args.space)] if path.parent != SHIPPED]
    if not args.dry_run and (code := send_to_cluster(args, plan.name, [*plan.files(), *own_space])) is not None:
        return code

    from tuner.searching.display import show_plan, show_search
    from tuner.searching.run import execute_search, rehearse_search

    if args.dry_run:
        (show_json if args.json else show_plan)(rehearse_search(plan, workspace))
    elif args.json:
        show_json(execute_search(plan, workspace, compute).summary())
    else:
        show_search(execute_search(plan, workspace, compute), workspace.workdir)
    return None


if __name__ == "__main__":
    raise SystemExit(run_command("search"))
