"""Serve the MLflow UI on loopback."""

import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from graphs.errors import InputError
from graphs.progress import say
from tuner.errors import RunError
from tuner.searching.record import all_searches
from tuner.tracking.attachments import follow_workdir
from tuner.tracking.saved_views import save_view
from tuner.tracking.tracker import QUIET_MLFLOW, Tracker, sync_workdir
from tuner.workspace import Workspace

__all__ = ["serve"]

_HOST = "127.0.0.1"
_GRACE_SECONDS = 3
_LEAN = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}  # or it starts eleven processes


def serve(workspace: Workspace, port: int) -> None:
    """Bring MLflow up to date with the journals, then serve it until interrupted."""
    uri = workspace.mlflow_uri
    if not any(workspace.workdir.glob("*/**/journal.jsonl")):
        raise InputError(f"There is no search or final in {workspace.workdir}. Check --workdir, or run a search.")
    if not workspace.mlflow_is_served and (not 0 < port < 2**16 or _answers(port)):
        raise InputError(f"Port {port} is taken or does not exist. Choose another with --port.")
    follow_workdir(workspace)
    sync_workdir(workspace.workdir, uri)
    client = Tracker(workspace).client
    views = {search.name: save_view(client, search) for search in all_searches(workspace)}
    if workspace.mlflow_is_served:
        say(f"MLflow is up to date. Its UI is at {uri}{_links(uri, views)}")
        return
    log = workspace.workdir / "mlflow-ui.log"
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers=1", f"--host={_HOST}", f"--port={port}"]
    command += [f"--backend-store-uri={uri}", "--no-serve-artifacts"]
    command += [f"--default-artifact-root={workspace.mlflow_files}"]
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
            address = f"http://{_HOST}:{port}"
            say(f"The MLflow UI is at {address} until Ctrl-C.{_links(address, views)}")
        raise RunError(f"MLflow stopped with exit code {server.wait()}. Its log is {log}.")
    finally:
        _stop(server)


def _stop(server: "subprocess.Popen[bytes]") -> None:
    """End the launcher and the web server that it started. An open browser tab can keep the latter waiting."""
    children = psutil.Process(server.pid).children(recursive=True) if server.poll() is None else []
    try:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGTERM)
        psutil.wait_procs(children, _GRACE_SECONDS)
    finally:
        with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group that has ended
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def _links(address: str, views: dict[str, str | None]) -> str:
    paths = {name: path for name, path in views.items() if path and address.startswith("http")}
    return "".join(f"\n  The trials of {name}, best first: {address.rstrip('/')}{paths[name]}" for name in paths)


def _answers(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((_HOST, port)) == 0
