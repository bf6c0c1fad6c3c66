"""Serve the MLflow UI on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
from typing import Any

from graphs.support import InputError, RunError, say
from model.metrics import sign
from tuner.store.journal import JOURNAL
from tuner.store.searches import Search, all_searches
from tuner.store.tracking.client import QUIET_MLFLOW, experiment_name
from tuner.store.tracking.runs import NUMBER_PREFIX, SCORE, searched_parameters
from tuner.store.tracking.tracker import Tracker
from tuner.store.workspace import Workspace

__all__ = ["serve"]

_HOST = "127.0.0.1"
_NO_JOBS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # or it starts eleven processes
_RUNS_MENU = "workflowType=machine_learning"  # or the menu is that for traces of language models
_QUICK_EXIT = "--uvicorn-opts=--timeout-graceful-shutdown 3 --no-access-log"  # or an open browser tab delays it


def serve(workspace: Workspace, port: int) -> None:
    """Bring MLflow up to date with the journals, then serve it until interrupted."""
    uri = workspace.mlflow_uri
    if not any(workspace.workdir.glob(f"*/**/{JOURNAL}")):
        raise InputError(f"There is no search or final in {workspace.workdir}. Check --workdir, or run a search.")
    with socket.socket() as probe:
        if not workspace.mlflow_is_served and not (0 < port < 2**16 and probe.connect_ex((_HOST, port))):
            raise InputError(f"Port {port} is taken or does not exist. Choose another with --port.")
    tracker = Tracker(workspace)
    tracker.sync_all()
    address = uri.rstrip("/") if workspace.mlflow_is_served else f"http://{_HOST}:{port}"
    links = ""
    for search in all_searches(workspace):
        path = _save_view(tracker.client, search, workspace)
        if path and address.startswith("http"):
            links += f"\n  The trials of {search.name}, best first: {address}{path}"
    if workspace.mlflow_is_served:
        return say(f"MLflow is up to date. Its UI is at {uri}{links}")
    network = [f"--host={_HOST}", f"--port={port}", "--workers=1", _QUICK_EXIT]
    stores = [f"--backend-store-uri={uri}", f"--default-artifact-root={workspace.mlflow_files}"]
    command = [sys.executable, "-P", "-m", "mlflow", "server", *network, *stores, "--no-serve-artifacts"]
    variables = os.environ | QUIET_MLFLOW | _NO_JOBS
    log = workspace.workdir / "mlflow-ui.log"
    with log.open("w", buffering=1) as file:
        server = subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            for line in server.stdout or ():
                file.write(line)
                if "Uvicorn running on" in line:
                    say(f"The MLflow UI is at {address} until Ctrl-C.{links}")
        finally:
            server.terminate()  # MLflow passes it on to its web server
            server.communicate()
            signal.signal(signal.SIGTERM, before)
    raise RunError(f"MLflow stopped with exit code {server.returncode}. Its log is {log}.")


def _save_view(client: Any, search: Search, workspace: Workspace) -> str | None:
    """Save a view of the trials, best first, and return its path. By itself the UI folds them away."""
    experiment = client.get_experiment_by_name(experiment_name(workspace, search.header.corpus))
    if experiment is None or experiment.lifecycle_stage == "deleted":
        return None
    parameters = [
        f"metrics.`{NUMBER_PREFIX}{name}`" if is_number else f"params.`{name}`"
        for family in search.families
        for name, is_number in searched_parameters(search, family).items()
    ]
    columns = [f"metrics.`{SCORE}`", "metrics.`validation_std`", "metrics.`seeds_run`", *dict.fromkeys(parameters)]
    view = {
        "searchFilter": f"tags.kind = 'trial' and tags.search_id = '{search.header.id}'",
        "orderByKey": columns[0],
        "orderByAsc": sign(search.metric) < 0,
        "chartsSearchFilter": "seed/validation",
        "selectedColumns": columns,
        "columnOrder": columns,
    }
    client.set_experiment_tag(experiment.experiment_id, f"mlflow.sharedViewState.{search.header.id}", json.dumps(view))
    return f"/#/experiments/{experiment.experiment_id}/runs?viewStateShareKey={search.header.id}&{_RUNS_MENU}"
