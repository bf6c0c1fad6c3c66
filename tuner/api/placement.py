"""Where a command's records go, and where it trains: here, on a running Ray, or on a `ray up` cluster."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from graphs.support import InputError, validated
from tuner.options import Placement, Tracking, file_or_stream
from tuner.runtime.plan import Plan
from tuner.runtime.remote.discovery import find_cluster, on_head
from tuner.runtime.remote.launch import run_remotely
from tuner.runtime.slots import Compute
from tuner.store.workspace import Workspace

_NOT_SENT = {
    "workdir",
    "address",
    "cluster",
    "local",
    "save",
    "bundle_encoders",
    "predictions",
    "output",
    "format",
    "plot",
}


def workspace_of(given: Tracking) -> Workspace:
    """Where records go."""
    storage = getattr(given, "storage", None)
    workspace = Workspace(Path(given.workdir).expanduser(), given.tracking_uri, storage, given.experiment)
    _ = workspace.mlflow_uri  # refuses a bad one now
    return workspace


def compute_of(given: Placement) -> Compute:
    """What a call that runs in this process asks of Ray."""
    if given.local and (given.address or given.cluster):
        raise InputError("--local cannot go with --address or --cluster. Choose one place to run.")
    address = _address(given) or ("auto" if given.local is False and on_head() else None)
    return validated(Compute, {name: getattr(given, name) for name in Compute.model_fields} | {"address": address})


def on_cluster(given: Placement, plan: Plan[Any], files: Sequence[Path]) -> dict[str, Any] | None:
    """Make the same call on a `ray up` cluster, which is sent `files` too. Returns its answer, or None to run here."""
    may_look = given.cluster or (given.local is False and not _address(given))
    if on_head() or given.address or not may_look:
        return None
    cluster = find_cluster(file_or_stream(given.cluster))
    if cluster is None and given.cluster:
        raise InputError(f"The cluster of {given.cluster} is not up. Run `ray up {given.cluster}`, or use --local.")
    if cluster is None:
        return None
    arguments = {name: value for name, value in given.given(given).items() if name not in _NOT_SENT}
    if hasattr(arguments.get("dataset"), "itertuples"):  # a DataFrame travels as the file that it is kept in
        arguments |= {"dataset": plan.dataset.source, "name": plan.name}
    if arguments.get("class_names"):  # so that its file need not travel
        arguments["class_names"] = plan.dataset.class_names or False
    plugins = [plugin.path for plugin in plan.plugins()]
    call = {
        "function": type(given).__name__.lower(),
        "arguments": arguments,
        "plugins": [each.name for each in plugins],
    }
    return run_remotely(cluster, call, [*plan.files(), *plugins, *files], workspace_of(given), plan.record)


def _address(given: Placement) -> str | None:
    address = given.address or (os.environ.get("RAY_ADDRESS") if given.local is False else None)
    return None if address == "local" else address
