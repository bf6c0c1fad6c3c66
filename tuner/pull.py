"""Copy a cluster's searches, finals and ablations to this machine."""

from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from time import sleep

from tuner import flags
from tuner.cli import run_command


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the flags."""
    parser.add_argument("--name", metavar="N", help="one search, with its finals and ablations (all)")
    parser.add_argument("--cluster", type=Path, metavar="FILE", help="the file that was given to `ray up`")
    parser.add_argument("--follow", action="store_true", help="keep pulling, until Ctrl-C")
    flags.add_workspace(parser)
    flags.add_json(parser)


def run(args: Namespace) -> None:
    """Pull from the cluster that was started from here, and bring MLflow up to date."""
    from graphs.errors import InputError
    from graphs.progress import say
    from tuner.arguments import workspace_from
    from tuner.printing import show, show_json
    from tuner.remote import FOLLOW_SECONDS, fetch, find_cluster
    from tuner.workspace import check_name

    workspace, name = workspace_from(args), args.name and check_name(args.name)
    if (cluster := find_cluster(args.cluster)) is None:
        raise InputError(
            "There is no cluster to pull from: none that was started from here is up. "
            "Run this in the checkout where you ran `ray up`, or give its file with --cluster."
        )
    say(f"Pulling from {cluster}{f' every {FOLLOW_SECONDS} s; Ctrl-C ends it' if args.follow else ''}.")
    pulled = fetch(cluster, workspace, name)
    with suppress(KeyboardInterrupt):
        while args.follow:
            sleep(FOLLOW_SECONDS)
            pulled = fetch(cluster, workspace, name)
    if name and not pulled:
        raise InputError(f"The cluster has no record of {name!r}. Check --name, or drop it to pull everything.")
    if args.json:
        show_json({"records": list(map(str, pulled))})
    else:
        show("\n".join(map(str, pulled)) or "The cluster has no records yet.")


if __name__ == "__main__":
    raise SystemExit(run_command("pull"))
