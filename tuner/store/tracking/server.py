"""Serve the MLflow UI on loopback."""

import os
import signal
import socket
import subprocess
import sys

from graphs.support import InputError, RunError, say
from tuner.store.journal import JOURNAL
from tuner.store.searches import all_searches
from tuner.store.tracking.client import QUIET_MLFLOW
from tuner.store.tracking.tracker import Tracker
from tuner.store.tracking.view import save_view
from tuner.store.workspace import Workspace

__all__ = ["serve"]

_HOST = "127.0.0.1"
_NO_JOBS = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # or it starts eleven processes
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
        path = save_view(tracker.client, search, workspace)
        if path and address.startswith("http"):
            links += f"\n  The trials of {search.name}, best first, with their charts: {address}{path}"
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
