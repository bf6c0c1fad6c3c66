"""Decide where a command runs: here, on a Ray cluster's address, or as a job on a `ray up` cluster."""

import os
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from graphs.errors import InputError
from tuner.arguments import given
from tuner.errors import validated
from tuner.remote import find_cluster, on_head, run_remotely
from tuner.runtime.compute import Compute

__all__ = ["compute_from", "send_to_cluster"]


def compute_from(args: Namespace) -> Compute:
    """`flags.add_compute`, for a command that runs in this process."""
    if args.local and (args.address or args.cluster):
        raise InputError("--local cannot go with --address or --cluster. Choose one place to run.")
    address = None if args.local else _address(args) or ("auto" if on_head() else None)
    return validated(Compute, given(args, *Compute.model_fields) | {"address": address})


def send_to_cluster(args: Namespace, record: str, files: Sequence[Path]) -> int | None:
    """Run the command on the cluster that was started from here, if there is one, and return its exit code."""
    if args.local or args.address or on_head() or (_address(args) and not args.cluster):
        return None
    cluster = find_cluster(args.cluster)
    if cluster is None:
        if args.cluster:
            raise InputError(f"The cluster of {args.cluster} is not up. Run `ray up {args.cluster}`, or use --local.")
        return None
    return run_remotely(cluster, args.command, args.argv, files=files, workdir=args.workdir, record=record)


def _address(args: Namespace) -> str | None:
    address: str | None = args.address or os.environ.get("RAY_ADDRESS")
    return None if address == "local" else address
