"""Serve the MLflow UI on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

from graphs.errors import InputError
from graphs.progress import say
from tuner.errors import RunError
from tuner.tracking.tracker import QUIET_MLFLOW, sync_workdir
from tuner.workspace import Workspace

__all__ = ["serve"]

_HOST = "127.0.0.1"
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # or it starts eleven processes


def serve(workspace: Workspace, port: int) -> None:
    """Bring MLflow up to date with the journals, then serve it until interrupted."""
    uri = workspace.mlflow_uri
    if not any(workspace.workdir.glob("*/**/journal.jsonl")):
        raise InputError(f"There is no search or final in {workspace.workdir}. Check --workdir, or run a search.")
    served_elsewhere = uri.startswith(("http", "databricks"))
    if not served_elsewhere and (not 0 < port < 2**16 or _answers(port)):
        raise InputError(f"Port {port} is taken or does not exist. Choose another with --port.")
    sync_workdir(workspace.workdir, uri)
    if served_elsewhere:
        say(f"MLflow is up to date. Its UI is at {uri}")
        return
    log = workspace.workdir / "mlflow-ui.log"
    command = [
        sys.executable,
        "-P",
        "-m",
        "mlflow",
        "server",
        "--backend-store-uri",
        uri,
        "--no-serve-artifacts",
    ]
    command += [
        "--default-artifact-root",
        workspace.mlflow_files,
        "--host",
        _HOST,
        "--port",
        str(port),
        "--workers",
        "1",
    ]
    with log.open("w") as output:
        server = subprocess.Popen(
            command,
            env=os.environ | QUIET_MLFLOW | _LEAN,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        for ending in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
        while server.poll() is None and not _answers(port):
            time.sleep(0.2)
        if server.poll() is None:
            say(f"The MLflow UI is at http://{_HOST}:{port}. Ctrl-C stops it.")
        raise RunError(f"MLflow stopped with exit code {server.wait()}. Its log is {log}.")
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)  # the launcher and the web server that it started
        server.wait()


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
