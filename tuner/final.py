"""Score a config on test texts over ten fresh seeds, beside two baselines."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    flags.add_evaluation(parser)
    parser.add_argument("--skip-default", action="store_true", help="do not run the default config for comparison")
    _add_deliveries(parser)


def _add_deliveries(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("classifier")
    group.add_argument("--save", type=Path, metavar="DIR", help="refit, and save a classifier for `predict`")
    group.add_argument("--predictions", type=Path, metavar="FILE", help="refit, and label the unlabelled rows")


def _for_the_cluster(args: Namespace) -> Namespace:
    """A job leaves out the refit, whose results belong on this machine."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    _add_deliveries(parser)
    return Namespace(**vars(args) | {"argv": parser.parse_known_args(args.argv)[1]})


def run(args: Namespace) -> int | None:
    """Plan the final, then run it here or send it to the cluster."""
    from tuner.arguments import config_files, config_from, given, workspace_from
    from tuner.classifying.delivery import Delivery
    from tuner.evaluating.display import show_final, show_plan
    from tuner.evaluating.final import execute_final, plan_final
    from tuner.placement import compute_from, send_to_cluster
    from tuner.printing import show_json

    config, workspace, compute = config_from(args), workspace_from(args), compute_from(args)
    plan = plan_final(config, offline=args.offline, with_default=not args.skip_default, **given(args, "name", "seeds"))
    delivery = Delivery(plan, workspace, save=args.save, predictions=args.predictions, inputs=config_files(args))
    if args.dry_run:
        (show_json if args.json else show_plan)(plan.on_this_machine().rehearse())
        return None
    code = send_to_cluster(_for_the_cluster(args), plan.record, [*plan.files(), *config_files(args)])
    if code is None:
        summary = execute_final(plan, workspace, compute).summary()
        assert summary is not None
        (show_json if args.json else show_final)(summary)
    if not code:
        delivery.deliver(compute)
    return code


if __name__ == "__main__":
    raise SystemExit(run_command("final"))
